#include "daemon/rss/reader.h"

#include "daemon/sampling/timers/proc_files.h"
#include "schema/arch/ticks.h"
#include "schema/common/process_tree.h"

#define MOST_BELIEVED_BYTES (UINT64_C(1) << 50)

static bool is_older_than_run(const RunRss *rss, uint32_t pid) {
    int64_t unix_offset_ns = (int64_t)(wire_clock_ns(CLOCK_REALTIME) - wire_clock_ns(CLOCK_MONOTONIC));
    /* A birth is known to a tick, and late, so a process of the run's first tick is taken for an older one. */
    enum { TICK_NS = 10000000 };
    return rss->joined_at_ns && proc_birth_ns(pid, pid) + unix_offset_ns < rss->joined_at_ns + TICK_NS;
}

/* Any living thread tells of the whole process, and the first may have ended. NULL if that one is gone. */
static RssProcess *read_through(RunRss *rss, uint32_t pid, uint32_t tid, bool has_run) {
    RssProcess *known = rss_find(rss, pid);
    if (known && known->state == RSS_LIVING && !has_run)
        return known;
    RssReading reading;
    if (!proc_read_memory(pid, tid, &reading.rss_bytes, &reading.mark_bytes, reading.name))
        return NULL;
    if (known && tid != pid && *known->last.name) /* threads have names of their own */
        memcpy(reading.name, known->last.name, sizeof reading.name);
    return rss_add_reading(rss, pid, &reading, !known && is_older_than_run(rss, pid));
}

static RssProcess *read_any_thread(RunRss *rss, uint32_t pid, bool has_run) {
    RssProcess *process = read_through(rss, pid, pid, has_run);
    g_autoptr(GArray) tids = process ? NULL : process_threads(pid);
    for (guint i = 0; !process && i < tids->len; i++)
        process = read_through(rss, pid, g_array_index(tids, uint32_t, i), has_run);
    return process;
}

static void note_gone(RunRss *rss, uint32_t pid) {
    const RssProcess *known = rss_find(rss, pid);
    if (!known || !known->has_region)
        rss_end_process(rss, pid, 0, NULL);
}

void rss_read_batch(RunRss *rss, const Batch *batch) {
    enum { IS_THERE = 1, HAS_RUN = 2, HAS_LIVING_THREAD = 4 };
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, batch->threads);
    for (const BatchThread *thread; g_hash_table_iter_next(&all, NULL, (void **)&thread);) {
        void *pid = GUINT_TO_POINTER(thread->thread.pid);
        guint news = IS_THERE | (thread->times.running_ns || thread->has_ended ? HAS_RUN : 0) |
                     (thread->has_ended ? 0 : HAS_LIVING_THREAD);
        g_hash_table_insert(by_pid, pid, GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(by_pid, pid)) | news));
    }
    g_hash_table_iter_init(&all, by_pid);
    for (void *key, *value; g_hash_table_iter_next(&all, &key, &value);) {
        guint pid = GPOINTER_TO_UINT(key), news = GPOINTER_TO_UINT(value);
        bool may_live = (news & HAS_LIVING_THREAD) || rss_find(rss, pid); /* so that short ones cost nothing */
        RssProcess *process = may_live ? read_any_thread(rss, pid, news & HAS_RUN) : NULL;
        if (process)
            process->is_in_round = true;
        else
            note_gone(rss, pid);
    }
}

void rss_read_tree(RunRss *rss, const GArray *roots) {
    g_autoptr(GArray) known = g_array_copy((GArray *)roots);
    GHashTableIter all;
    g_hash_table_iter_init(&all, rss->processes);
    for (const RssProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (!rss_has_ended(process))
            g_array_append_val(known, process->pid);
    if (!known->len)
        return;
    g_autoptr(GArray) pids = process_tree(known);
    for (guint i = 0; i < pids->len; i++)
        if (!read_any_thread(rss, g_array_index(pids, uint32_t, i), true))
            note_gone(rss, g_array_index(pids, uint32_t, i));
}

void rss_read_process(RunRss *rss, uint32_t pid, bool has_run) {
    if (!pid)
        return;
    if (!read_any_thread(rss, pid, has_run) && !rss_find(rss, pid)) /* it is just ending */
        rss_add_unread(rss, pid, 0);
    rss_find(rss, pid)->has_region = true;
}

void rss_note_exec(RunRss *rss, uint32_t pid) {
    RssProcess *process = rss_find(rss, pid);
    if (process)
        process->has_region = false;
    rss->lacks_peak = true;               /* the kernel has begun a new mark */
    if (!read_any_thread(rss, pid, true)) /* it is dead, and only waits to be reaped */
        note_gone(rss, pid);
}

void rss_end_with_mark(RunRss *rss, uint32_t pid, uint64_t mark_bytes, const char *program) {
    g_autofree char *name = g_path_get_basename(program);
    rss_end_process(rss, pid, mark_bytes < MOST_BELIEVED_BYTES ? (int64_t)mark_bytes : 0, name);
}

void rss_end_absent(RunRss *rss) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, rss->processes);
    for (RssProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);) {
        if (!process->is_in_round)
            rss_end_process(rss, process->pid, 0, NULL);
        process->is_in_round = false;
    }
}

void rss_end_unread(RunRss *rss, bool were_read_last) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, rss->processes);
    for (const RssProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (process->state == RSS_UNREAD || !were_read_last)
            rss_end_process(rss, process->pid, 0, NULL);
}
