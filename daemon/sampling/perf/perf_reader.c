#include "daemon/sampling/perf/perf_reader.h"

#include "daemon/sampling/perf/tracker.h"
#include "schema/wire/ticks.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum {
    PASS_MS = 10,
    IN_FLIGHT_NS = 100000, /* a record is stamped a moment before another core can see it */
    /* A stack at each switch would slow a program that switches all the time, so there is a ration. */
    RATION_NS = 100000000,
    WAITING_STACKS_PER_RATION = 1000,
    /* The quick clock runs for a part of each ration in which short threads took this much time. */
    SHORT_THREADS_PER_RATION_NS = 3000000,
    BURST_NS = 15000000,
};

typedef struct {
    Source source;
    GThread *thread;
    int stop_fd;
    unsigned counter_count;

    GMutex lock; /* guards the rest */
    EventSet *events;
    Tracker *tracker;
    uint64_t read_until_ns, stopped_at_ns;
    uint64_t ration_ends_ns, stacks_before_ration;
    bool is_ration_spent;
    int64_t short_threads_before_ration_ns;
    uint64_t burst_ends_ns; /* 0 while the quick clock is off */
    bool has_had_burst;
} PerfReader;

static void read_records(PerfReader *reader) {
    reader->read_until_ns =
        reader->stopped_at_ns ? reader->stopped_at_ns : wire_clock_ns(CLOCK_MONOTONIC) - IN_FLIGHT_NS;
    event_set_read(reader->events, reader->read_until_ns, tracker_handle, reader->tracker);
}

static void ration_waiting_stacks(PerfReader *reader) {
    uint64_t taken = tracker_waiting_stacks(reader->tracker) - reader->stacks_before_ration;
    if (!reader->is_ration_spent && taken > WAITING_STACKS_PER_RATION) {
        event_set_switch(reader->events, COUNTER_WAITING, false);
        reader->is_ration_spent = true;
    }
    if (reader->read_until_ns < reader->ration_ends_ns)
        return;
    if (reader->is_ration_spent)
        event_set_switch(reader->events, COUNTER_WAITING, true);
    reader->is_ration_spent = false;
    reader->stacks_before_ration += taken;
    reader->short_threads_before_ration_ns = tracker_short_threads_ns(reader->tracker);
    reader->has_had_burst = false;
    reader->ration_ends_ns = reader->read_until_ns + RATION_NS;
}

static void ration_quick_clock(PerfReader *reader) {
    int64_t short_ns = tracker_short_threads_ns(reader->tracker) - reader->short_threads_before_ration_ns;
    bool begins = !reader->burst_ends_ns && !reader->has_had_burst && short_ns >= SHORT_THREADS_PER_RATION_NS;
    if (!begins && (!reader->burst_ends_ns || reader->read_until_ns < reader->burst_ends_ns))
        return;
    event_set_switch(reader->events, COUNTER_QUICK, begins);
    uint64_t now_ns = wire_clock_ns(CLOCK_MONOTONIC);
    tracker_note_quick_clock(reader->tracker, begins, now_ns);
    reader->burst_ends_ns = begins ? now_ns + BURST_NS : 0;
    reader->has_had_burst |= begins;
}

static void *keep_reading(void *data) {
    PerfReader *reader = data;
    for (;;) {
        event_set_wait(reader->events, reader->stop_fd, PASS_MS);
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
        if (reader->stopped_at_ns)
            return NULL;
        read_records(reader);
        tracker_repair_losses(reader->tracker, reader->read_until_ns);
        tracker_inspect_waits(reader->tracker, reader->read_until_ns);
        ration_quick_clock(reader);
        ration_waiting_stacks(reader);
    }
}

static Batch *take_batch(Source *source) {
    PerfReader *reader = (PerfReader *)source;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reader->lock);
    read_records(reader);
    Batch *batch = tracker_take_batch(reader->tracker, reader->read_until_ns);
    if (reader->stopped_at_ns)
        batch->lost_samples += (int64_t)event_set_take_unreported_losses(reader->events);
    for (unsigned i = 0; i < reader->counter_count; i++)
        batch->scales[i] = event_set_scale(reader->events, i);
    return batch;
}

static void stop(Source *source) {
    PerfReader *reader = (PerfReader *)source;
    if (!reader->thread)
        return;
    g_mutex_lock(&reader->lock);
    event_set_disable(reader->events);
    reader->stopped_at_ns = wire_clock_ns(CLOCK_MONOTONIC);
    g_mutex_unlock(&reader->lock);
    eventfd_write(reader->stop_fd, 1);
    g_thread_join(g_steal_pointer(&reader->thread));
}

static void free_reader(Source *source) {
    PerfReader *reader = (PerfReader *)source;
    stop(source);
    event_set_free(reader->events);
    tracker_free(reader->tracker);
    close(reader->stop_fd);
    g_mutex_clear(&reader->lock);
    g_free(reader);
}

Source *perf_reader_start(const WireSampling *sampling, GPtrArray *notes, GError **error) {
    EventSet *events = event_set_open(sampling, notes, error);
    if (!events)
        return NULL;
    PerfReader *reader = g_new(PerfReader, 1);
    *reader = (PerfReader){
        .source = {g_intern_string(sampling->counters[0].name), sampling->rate_hz, take_batch, stop, free_reader},
        .stop_fd = eventfd(0, EFD_CLOEXEC),
        .counter_count = sampling->counter_count,
        .events = events,
        .tracker = tracker_new(sampling, event_set_sees_kernel(events))};
    if (sampling->is_attached)
        tracker_adopt(reader->tracker, (uint32_t)sampling->targets[0].pid, event_set_first_threads(events),
                      wire_clock_ns(CLOCK_MONOTONIC));
    g_mutex_init(&reader->lock);
    reader->thread = g_thread_new("perf", keep_reading, reader);
    return &reader->source;
}
