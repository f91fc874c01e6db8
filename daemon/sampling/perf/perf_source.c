#include "daemon/sampling/perf/perf_source.h"

#include "daemon/sampling/perf/reader.h"
#include "daemon/sampling/perf/tracker.h"
#include "schema/arch/ticks.h"
#include "schema/common/process_tree.h"

#include <errno.h>
#include <unistd.h>

enum {
    /* A stack at each switch would slow a program that switches all the time, so there is a ration. */
    RATION_NS = 100000000,
    WAITING_STACKS_PER_RATION = 1000,
    /* The quick clock runs for a part of each ration in which short threads took this much time. */
    SHORT_THREADS_PER_RATION_NS = 3000000,
    BURST_NS = 15000000,
    PROCESS_SEARCHES = 4, /* a process that is not attached to yet may start another */
};

typedef struct {
    Source source;
    Subscriber subscriber;
    unsigned counter_count;
    Buffers *buffers;
    EventSet *events;

    /* Guarded by the reader's lock. */
    Tracker *tracker;
    GHashTable *sampled_pids;
    uint64_t stopped_at_ns;
    bool may_have_losses;
    uint64_t told_losses;
    uint64_t ration_ends_ns, stacks_before_ration;
    bool is_ration_spent;
    int64_t short_threads_before_ration_ns;
    uint64_t burst_ends_ns; /* 0 while the quick clock is off */
    bool has_had_burst;
} PerfSource;

static PerfSource *source_of(Subscriber *subscriber) {
    return (PerfSource *)((char *)subscriber - offsetof(PerfSource, subscriber));
}

static void handle(Subscriber *subscriber, const Record *record) {
    PerfSource *source = source_of(subscriber);
    source->may_have_losses |= record->type == PERF_RECORD_LOST;
    if (record->type == PERF_RECORD_EXIT && record->pid == record->tid)
        g_hash_table_remove(source->sampled_pids, GUINT_TO_POINTER(record->pid));
    else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_SAMPLE)
        g_hash_table_add(source->sampled_pids, GUINT_TO_POINTER(record->pid));
    tracker_handle(record, source->tracker);
}

static void ration_waiting_stacks(PerfSource *source, uint64_t read_until_ns) {
    uint64_t taken = tracker_waiting_stacks(source->tracker) - source->stacks_before_ration;
    if (!source->is_ration_spent && taken > WAITING_STACKS_PER_RATION) {
        event_set_switch(source->events, COUNTER_WAITING, false);
        source->is_ration_spent = true;
    }
    if (read_until_ns < source->ration_ends_ns)
        return;
    if (source->is_ration_spent)
        event_set_switch(source->events, COUNTER_WAITING, true);
    source->is_ration_spent = false;
    source->stacks_before_ration += taken;
    source->short_threads_before_ration_ns = tracker_short_threads_ns(source->tracker);
    source->has_had_burst = false;
    source->ration_ends_ns = read_until_ns + RATION_NS;
}

static void ration_quick_clock(PerfSource *source, uint64_t read_until_ns) {
    int64_t short_ns = tracker_short_threads_ns(source->tracker) - source->short_threads_before_ration_ns;
    bool begins = !source->burst_ends_ns && !source->has_had_burst && short_ns >= SHORT_THREADS_PER_RATION_NS;
    if (!begins && (!source->burst_ends_ns || read_until_ns < source->burst_ends_ns))
        return;
    event_set_switch(source->events, COUNTER_QUICK, begins);
    uint64_t now_ns = wire_clock_ns(CLOCK_MONOTONIC);
    tracker_note_quick_clock(source->tracker, begins, now_ns);
    source->burst_ends_ns = begins ? now_ns + BURST_NS : 0;
    source->has_had_burst |= begins;
}

static void after_pass(Subscriber *subscriber, uint64_t read_until_ns) {
    PerfSource *source = source_of(subscriber);
    if (source->stopped_at_ns)
        return;
    tracker_repair_losses(source->tracker, read_until_ns);
    tracker_inspect_waits(source->tracker, read_until_ns);
    ration_quick_clock(source, read_until_ns);
    ration_waiting_stacks(source, read_until_ns);
}

/* A buffer's count of losses is of all runs, and comes only with its next record, of which there may be none. */
static void count_own_losses(PerfSource *source, Batch *batch) {
    uint64_t lost;
    if ((source->may_have_losses || source->stopped_at_ns) && event_set_count_losses(source->events, &lost)) {
        batch->lost_samples = (int64_t)(lost - source->told_losses);
        source->told_losses = lost;
    }
    source->may_have_losses = false;
}

static Batch *take_batch(Source *base) {
    PerfSource *source = (PerfSource *)base;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    uint64_t until_ns = reader_catch_up();
    while (until_ns < source->stopped_at_ns)
        until_ns = reader_catch_up();
    Batch *batch = tracker_take_batch(source->tracker, source->stopped_at_ns ?: until_ns, source->stopped_at_ns);
    count_own_losses(source, batch);
    for (unsigned i = 0; i < source->counter_count; i++)
        batch->scales[i] = event_set_scale(source->events, i);
    return batch;
}

static void stop(Source *base) {
    PerfSource *source = (PerfSource *)base;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    if (source->stopped_at_ns)
        return;
    event_set_disable(source->events);
    source->stopped_at_ns = wire_clock_ns(CLOCK_MONOTONIC);
}

static void free_source(Source *base) {
    PerfSource *source = (PerfSource *)base;
    GMutexLocker *locker = reader_lock();
    event_set_disconnect(source->events, source->buffers);
    reader_unsubscribe(&source->subscriber);
    g_mutex_locker_free(locker);
    event_set_free(source->events);
    tracker_free(source->tracker);
    g_hash_table_unref(source->sampled_pids);
    g_free(source);
}

static bool is_sampled(PerfSource *source, uint32_t pid) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    reader_catch_up();
    return g_hash_table_contains(source->sampled_pids, GUINT_TO_POINTER(pid));
}

/* All are opened before any is started, so that a child which inherits only some of its parent's events is found. */
static GPtrArray *open_tree(PerfSource *source, const Targets *targets, GPtrArray *gaps) {
    GPtrArray *opened = g_ptr_array_new_with_free_func((GDestroyNotify)opened_process_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_hash_table_add(seen, GUINT_TO_POINTER(targets->recorder));
    g_hash_table_add(seen, GINT_TO_POINTER(getpid()));
    for (guint search = 0, known = G_MAXUINT; search < PROCESS_SEARCHES && known != opened->len; search++) {
        known = opened->len;
        g_autoptr(GArray) pids = targets->are_running ? process_tree(targets->pids) : g_array_ref(targets->pids);
        for (guint i = 0; i < pids->len; i++) {
            uint32_t pid = g_array_index(pids, uint32_t, i);
            if (!g_hash_table_add(seen, GUINT_TO_POINTER(pid)) || is_sampled(source, pid))
                continue;
            OpenedProcess *process =
                event_set_open(source->events, pid, buffers_cpus(source->buffers), targets->fd_limit);
            if (process)
                g_ptr_array_add(opened, process);
            else if (errno != ESRCH)
                g_ptr_array_add(gaps, event_explain_refusal(errno));
        }
    }
    return opened;
}

/* Returns how many processes that were. */
static guint attach(PerfSource *source, const Targets *targets, GPtrArray *gaps) {
    g_autoptr(GPtrArray) opened = open_tree(source, targets, gaps);
    for (guint i = 0; i < opened->len; i++) {
        const OpenedProcess *process = opened->pdata[i];
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
        reader_catch_up();
        event_set_connect(source->events, process, source->buffers);
        g_hash_table_add(source->sampled_pids, GUINT_TO_POINTER(process->pid));
        if (targets->are_running)
            tracker_adopt(source->tracker, process, wire_clock_ns(CLOCK_MONOTONIC));
    }
    return opened->len;
}

static bool subscribe(PerfSource *source, GPtrArray *notes, GError **error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = reader_lock();
    source->buffers = reader_subscribe(&source->subscriber, error);
    char *shortage = source->buffers ? buffers_describe_shortage(source->buffers) : NULL;
    if (shortage)
        g_ptr_array_add(notes, shortage);
    return source->buffers;
}

Source *perf_source_start(const WireSampling *sampling, const Targets *targets, Shortfalls *shortfalls,
                          GError **error) {
    PerfSource *source = g_new(PerfSource, 1);
    *source = (PerfSource){.source = {.clock_name = g_intern_string(sampling->counters[0].name),
                                      .rate_hz = sampling->rate_hz,
                                      .take_batch = take_batch,
                                      .stop = stop,
                                      .free = free_source},
                           .subscriber = {.handle = handle, .after_pass = after_pass},
                           .counter_count = sampling->counter_count};
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    if (!(source->events = event_set_new(sampling, !targets->are_running, &source->subscriber, notes, error))) {
        g_free(source);
        return NULL;
    }
    source->tracker = tracker_new(sampling, event_set_sees_kernel(source->events));
    source->sampled_pids = g_hash_table_new(NULL, NULL);
    if (subscribe(source, notes, error) && (attach(source, targets, shortfalls->gaps) || !shortfalls->gaps->len)) {
        g_ptr_array_extend_and_steal(shortfalls->notes, g_steal_pointer(&notes));
        return &source->source;
    }
    if (source->buffers)
        (void)fail(error, "%s", (const char *)shortfalls->gaps->pdata[0]);
    free_source(&source->source);
    return NULL;
}

void perf_source_add(Source *base, const Targets *targets, Shortfalls *shortfalls) {
    bool is_wanted = false;
    for (guint i = 0; base->free == free_source && i < targets->pids->len; i++)
        is_wanted |= !is_sampled((PerfSource *)base, g_array_index(targets->pids, uint32_t, i));
    if (is_wanted)
        attach((PerfSource *)base, targets, shortfalls->gaps);
}
