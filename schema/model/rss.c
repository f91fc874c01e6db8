#include "schema/model/rss.h"

enum { REMEMBERED_COMMITS = 2 };

RunRss *rss_new(void) {
    RunRss *rss = g_new0(RunRss, 1);
    rss->processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return rss;
}

void rss_free(RunRss *rss) {
    g_hash_table_unref(rss->processes);
    g_free(rss);
}

void rss_mark_stored(RunRss *rss) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, rss->processes);
    for (RssProcess *process; g_hash_table_iter_next(&all, NULL, (void **)&process);) {
        process->is_changed = false;
        process->unstored_most_bytes = 0;
        if (rss_has_ended(process) && ++process->commits_ended >= REMEMBERED_COMMITS)
            g_hash_table_iter_remove(&all);
    }
    rss->unstored_total_bytes = rss->unstored_most_bytes = 0;
}

RssProcess *rss_find(const RunRss *rss, uint32_t pid) {
    return g_hash_table_lookup(rss->processes, GUINT_TO_POINTER(pid));
}

static RssProcess *find_or_add(RunRss *rss, uint32_t pid) {
    RssProcess *process = rss_find(rss, pid);
    if (!process) {
        process = g_memdup2(&(RssProcess){.pid = pid}, sizeof *process);
        g_hash_table_insert(rss->processes, GUINT_TO_POINTER(pid), process);
    }
    return process;
}

RssProcess *rss_add_unread(RunRss *rss, uint32_t pid, int64_t mark_bytes) {
    RssProcess *process = find_or_add(rss, pid);
    process->state = RSS_UNREAD;
    process->last.mark_bytes = mark_bytes;
    return process;
}

static void note_seen(RunRss *rss, RssProcess *process, int64_t bytes) {
    process->unstored_most_bytes = MAX(process->unstored_most_bytes, bytes);
    process->is_changed = true;
    rss->unstored_most_bytes = MAX(rss->unstored_most_bytes, bytes);
    rss->seen_peak_bytes = MAX(rss->seen_peak_bytes, bytes);
}

/* A mark that has risen was reached since the last reading. One that has fallen began anew with an exec. */
static void note_mark(RunRss *rss, RssProcess *process, int64_t mark_bytes, bool is_earlier) {
    if (mark_bytes != process->last.mark_bytes && !is_earlier)
        note_seen(rss, process, mark_bytes);
    process->last.mark_bytes = mark_bytes;
    rss->mark_bytes = MAX(rss->mark_bytes, mark_bytes);
}

RssProcess *rss_add_reading(RunRss *rss, uint32_t pid, const RssReading *reading, bool is_mark_earlier) {
    RssProcess *process = find_or_add(rss, pid);
    int64_t before_bytes = process->state == RSS_LIVING ? process->last.rss_bytes : 0;
    rss->total_bytes += reading->rss_bytes - before_bytes;
    if (reading->rss_bytes != before_bytes)
        note_seen(rss, process, reading->rss_bytes);
    note_mark(rss, process, reading->mark_bytes, is_mark_earlier);
    process->is_changed |= strcmp(process->last.name, reading->name) != 0;
    process->last = *reading;
    process->state = RSS_LIVING;
    process->commits_ended = 0;
    return process;
}

void rss_end_process(RunRss *rss, uint32_t pid, int64_t mark_bytes, const char *name) {
    RssProcess *process = mark_bytes ? find_or_add(rss, pid) : rss_find(rss, pid);
    if (!mark_bytes && process && rss_has_ended(process))
        return;
    rss->lacks_peak |= !mark_bytes;
    if (!process)
        return;
    if (process->state == RSS_LIVING)
        rss->total_bytes -= process->last.rss_bytes;
    if (mark_bytes)
        note_mark(rss, process, mark_bytes, false);
    if (name && !*process->last.name)
        g_strlcpy(process->last.name, name, sizeof process->last.name);
    process->state = mark_bytes ? RSS_ENDED : RSS_ENDED_UNSEEN;
    process->is_changed = process->last.mark_bytes; /* or else nothing is known of it */
    process->has_region = false;
}

void rss_set_whole_peak(RunRss *rss, int64_t bytes) {
    rss->mark_bytes = MAX(rss->mark_bytes, bytes);
    rss->seen_peak_bytes = MAX(rss->seen_peak_bytes, bytes);
    rss->has_whole_peak = true;
}

void rss_finish_round(RunRss *rss) {
    if (rss->total_bytes)
        rss->unstored_total_bytes = rss->total_bytes;
    rss->unstored_most_bytes = MAX(rss->unstored_most_bytes, rss->total_bytes);
}
