/* EventSet: the perf events of one run. It leaves out the kernel, or a counter, where it must, and notes why.
 * One thread at a time. */
#pragma once

#include "daemon/sampling/perf/buffers.h"
#include "schema/wire/sampling.h"

typedef struct EventSet EventSet;

enum {
    COUNTER_WAITING = WIRE_MAX_COUNTERS, /* takes a sample as a thread leaves its core */
    COUNTER_QUICK,                       /* a quicker clock for short threads, which is off to begin with */
    QUICK_PERIOD_NS = 100000,
};

/* NULL if perf events are refused. The records of its events go to `owner`. */
EventSet *event_set_new(const WireSampling *sampling, bool starts_at_exec, void *owner, GPtrArray *notes,
                        GError **error);
/* One clock, which also reports mappings, forks and exits, but no switches. */
EventSet *event_set_new_clock(uint64_t period_ns, void *owner, GError **error);
void event_set_free(EventSet *events); /* after event_set_disconnect(), if any were connected */

/* The events on the threads of one process. They write nowhere until they are connected. */
typedef struct {
    uint32_t pid;
    GArray *tids;          /* of uint32_t */
    unsigned first_origin; /* the Record.origin of the first thread; the others' follow */
    GPtrArray *events;
} OpenedProcess;

/* Opens on all threads or none; if none, sets errno. This alone may be called beside the other functions. */
OpenedProcess *event_set_open(EventSet *events, uint32_t pid, const GArray *cpus, int fd_limit);
void event_set_connect(EventSet *events, const OpenedProcess *process, Buffers *buffers); /* and takes the events */
void event_set_disconnect(EventSet *events, Buffers *buffers);
void opened_process_free(OpenedProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenedProcess, opened_process_free)

bool event_set_sees_kernel(const EventSet *events);
void event_set_switch(EventSet *events, unsigned counter, bool is_on);
void event_set_disable(EventSet *events);
/* How many of its records have found no room so far. False before Linux 6.0, which counts them only by buffer. */
bool event_set_count_losses(const EventSet *events, uint64_t *lost);
/* By how much the counter's samples since the last call fall short, because it shared the PMU with others. */
double event_set_scale(EventSet *events, unsigned counter);

static inline double multiplexing_scale(uint64_t on_cpu_ns, uint64_t counted_ns) {
    return counted_ns && counted_ns < on_cpu_ns ? (double)on_cpu_ns / (double)counted_ns : 1;
}
