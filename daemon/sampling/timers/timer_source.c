#include "daemon/sampling/timers/timer_source.h"

#include "daemon/sampling/timers/timed_process.h"
#include "schema/arch/ticks.h"

#include <unistd.h>

enum {
    PASS_US = 10000,
    PAUSE_PER_INSPECTION = 9, /* times as long as it took, so that many busy threads cost a tenth of a core */
    PAST_US = G_USEC_PER_SEC, /* a buffer that has waited so long holds what happened before the run */
};

typedef struct {
    Source source;
    GThread *thread;
    WireUuid run_id;
    uint32_t recorder;

    GMutex lock; /* guards the rest */
    GCond stopping;
    bool has_stopped;
    TimedRun run;
    guint taken_gaps;
    GHashTable *processes; /* by pid */
} TimerSource;

static TimedProcess *process_of(TimerSource *timers, uint32_t pid, bool awaits_exec) {
    TimedProcess *process = g_hash_table_lookup(timers->processes, GUINT_TO_POINTER(pid));
    if (!process)
        g_hash_table_insert(timers->processes, GUINT_TO_POINTER(pid),
                            process = timed_process_new(&timers->run, pid, awaits_exec));
    return process;
}

static bool is_ours(const TimerBuffer *buffer, void *data) {
    const TimerSource *timers = data;
    if (buffer->run_is_given)
        return memcmp(&buffer->run, &timers->run_id, sizeof buffer->run) == 0;
    for (size_t i = 0; buffer->own_pid == buffer->pid && i < WIRE_LINEAGE_LENGTH; i++)
        if (g_hash_table_contains(timers->processes, GUINT_TO_POINTER(buffer->lineage[i].pid)))
            return true;
    return g_hash_table_contains(timers->processes, GUINT_TO_POINTER(buffer->pid));
}

static void drain_all(TimerSource *timers) {
    for (TimerBuffer *buffer; (buffer = timer_buffers_claim(is_ours, timers));) {
        if (timers->run.is_adopting && g_get_monotonic_time() - buffer->arrived_us > PAST_US)
            timer_buffer_drain(buffer, NULL, NULL);
        timed_process_give_buffer(process_of(timers, buffer->pid, false), buffer);
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, timers->processes);
    for (TimedProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        timed_process_drain(process);
}

static void inspect_all(TimerSource *timers, bool all_threads) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, timers->processes);
    for (TimedProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        timed_process_inspect(process, all_threads);
    GArray *children = timers->run.children; /* which grows meanwhile */
    for (guint i = 0; i < children->len; i++) {
        uint32_t pid = g_array_index(children, uint32_t, i);
        if (pid != timers->recorder && pid != (uint32_t)getpid() &&
            !g_hash_table_contains(timers->processes, GUINT_TO_POINTER(pid)))
            timed_process_inspect(process_of(timers, pid, false), true);
    }
    g_array_set_size(children, 0);
}

static void *keep_reading(void *data) {
    TimerSource *timers = data;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&timers->lock);
    for (gint64 next_inspection_us = 0;;) {
        /* At uneven times, so as not to fall in step with a program that sleeps at even ones. */
        g_cond_wait_until(&timers->stopping, &timers->lock,
                          g_get_monotonic_time() + g_random_int_range(PASS_US / 2, PASS_US * 3 / 2));
        if (timers->has_stopped)
            return NULL;
        drain_all(timers);
        if (g_get_monotonic_time() < next_inspection_us)
            continue;
        uint64_t before_ns = wire_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        inspect_all(timers, false);
        next_inspection_us = g_get_monotonic_time() +
                             PAUSE_PER_INSPECTION * (gint64)(wire_clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns) / 1000;
    }
}

/* A thread that is found gone may have written its last reading a moment before. */
static void catch_up(TimerSource *timers) {
    drain_all(timers);
    inspect_all(timers, true);
    drain_all(timers);
}

static int earliest_first(const void *one, const void *other) {
    const BatchMoment *a = one, *b = other;
    return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

static Batch *take_batch(Source *source) {
    TimerSource *timers = (TimerSource *)source;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&timers->lock);
    timers->run.batch->until_ns = wire_clock_ns(CLOCK_MONOTONIC);
    if (!timers->has_stopped)
        catch_up(timers);
    GHashTableIter all;
    g_hash_table_iter_init(&all, timers->processes);
    for (TimedProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (!timed_process_finish_batch(process, timers->has_stopped) || timers->has_stopped)
            g_hash_table_iter_remove(&all);
    Batch *batch = timers->run.batch;
    timers->run.batch = batch_new();
    images_expire(timers->run.images, batch->until_ns);
    g_array_sort(batch->moments, earliest_first); /* a sleep's end is read after the samples that follow it */
    return batch;
}

static void stop(Source *source) {
    TimerSource *timers = (TimerSource *)source;
    if (!timers->thread)
        return;
    g_mutex_lock(&timers->lock);
    catch_up(timers);
    timers->has_stopped = true;
    g_cond_signal(&timers->stopping);
    g_mutex_unlock(&timers->lock);
    g_thread_join(g_steal_pointer(&timers->thread));
}

static void free_source(Source *source) {
    TimerSource *timers = (TimerSource *)source;
    stop(source);
    g_hash_table_unref(timers->processes);
    batch_free(timers->run.batch);
    g_array_unref(timers->run.children);
    g_ptr_array_unref(timers->run.gaps);
    images_free(timers->run.images);
    g_cond_clear(&timers->stopping);
    g_mutex_clear(&timers->lock);
    g_free(timers);
}

void timer_source_take_gaps(Source *source, Shortfalls *shortfalls) {
    TimerSource *timers = (TimerSource *)source;
    if (source->free != free_source)
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&timers->lock);
    for (; timers->taken_gaps < timers->run.gaps->len; timers->taken_gaps++)
        g_ptr_array_add(shortfalls->gaps, g_strdup(timers->run.gaps->pdata[timers->taken_gaps]));
}

void timer_source_add(Source *source, const Targets *targets) {
    TimerSource *timers = (TimerSource *)source;
    if (source->free != free_source)
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&timers->lock);
    drain_all(timers);
    guint known = g_hash_table_size(timers->processes);
    for (guint i = 0; i < targets->pids->len; i++)
        process_of(timers, g_array_index(targets->pids, uint32_t, i), !targets->are_running);
    if (g_hash_table_size(timers->processes) == known)
        return;
    timers->run.is_adopting = targets->are_running;
    catch_up(timers);
    timers->run.is_adopting = false;
}

Source *timer_source_start(const WireSampling *sampling, WireUuid run, const Targets *targets, Shortfalls *shortfalls) {
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    int64_t period_ns = (int64_t)wire_timer_period_ns(sampling->rate_hz, (uint64_t)tick.tv_nsec);
    uint32_t rate_hz = (uint32_t)((1000000000 + period_ns / 2) / period_ns);
    TimerSource *timers = g_new(TimerSource, 1);
    *timers = (TimerSource){.source = {"cpu-timer", rate_hz, take_batch, stop, free_source},
                            .run_id = run,
                            .recorder = targets->recorder,
                            .run = {.images = images_new(),
                                    .batch = batch_new(),
                                    .period_ns = period_ns,
                                    .children = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                    .gaps = g_ptr_array_new_with_free_func(g_free)},
                            .processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)timed_process_free)};
    g_ptr_array_add(shortfalls->notes,
                    g_strdup_printf("by timers, %u times a second and with no other events, since "
                                    "kernel.perf_event_paranoid or a seccomp filter forbids perf events",
                                    rate_hz));
    g_mutex_init(&timers->lock);
    g_cond_init(&timers->stopping);
    timer_source_add(&timers->source, targets);
    timers->thread = g_thread_new("timers", keep_reading, timers);
    return &timers->source;
}
