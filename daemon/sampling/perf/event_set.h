/* EventSet: the perf events on one process and all that it starts, and their buffers, one for each core.
 * It takes smaller buffers, or leaves the kernel out, where it must, and notes why. One thread at a time. */
#pragma once

#include "daemon/sampling/perf/record.h"
#include "schema/error.h"
#include "schema/wire/sampling.h"

typedef struct EventSet EventSet;

enum {
    COUNTER_WAITING = WIRE_MAX_COUNTERS, /* takes a sample as a thread leaves its core */
    COUNTER_QUICK,                       /* a quicker clock for short threads, which is off to begin with */
    QUICK_PERIOD_NS = 100000,
};

EventSet *event_set_open(const WireSampling *sampling, GPtrArray *notes, GError **error);
void event_set_free(EventSet *events);

const GArray *event_set_first_threads(const EventSet *events); /* of uint32_t: the tids that it was opened on */

/* Returns when a buffer is filling, `wake_fd` is readable, or the time is up. */
void event_set_wait(EventSet *events, int wake_fd, int timeout_ms);
/* Passes on the records up to `until_ns` (CLOCK_MONOTONIC), oldest first. */
typedef void RecordHandler(const Record *record, void *data);
void event_set_read(EventSet *events, uint64_t until_ns, RecordHandler *handle, void *data);

bool event_set_sees_kernel(const EventSet *events);
void event_set_switch(EventSet *events, unsigned counter, bool is_on);
void event_set_disable(EventSet *events);
/* The kernel reports a loss only with the buffer's next record, and at the end none comes. */
uint64_t event_set_take_unreported_losses(EventSet *events);
/* By how much the counter's samples since the last call fall short, because it shared the PMU with others. */
double event_set_scale(EventSet *events, unsigned counter);

static inline double multiplexing_scale(uint64_t on_cpu_ns, uint64_t counted_ns) {
    return counted_ns && counted_ns < on_cpu_ns ? (double)on_cpu_ns / (double)counted_ns : 1;
}
