#include "schema/model/threads.h"

enum { MOST_THREADS = 1024, MOST_PROCESSES = 4096, MOST_SHARES = 1 << 18 };
enum { MOST_WATCHED_SHARES = 1 << 15 }; /* a watch has run after run, and all must fit under the size cap */

RunThread *threads_find_or_add(Run *run, RunThread wanted) {
    RunThread *thread = g_hash_table_lookup(run->threads.all, &wanted);
    if (!thread)
        g_hash_table_add(run->threads.all, thread = g_memdup2(&wanted, sizeof wanted));
    return thread;
}

RunThread *threads_choose(Run *run, uint32_t pid, uint32_t tid) {
    guint count = g_hash_table_size(run->threads.all);
    int64_t most_shares = run->is_watched ? MOST_WATCHED_SHARES : MOST_SHARES;
    bool has_room = run->threads.stored_shares + g_hash_table_size(run->threads.unstored_shares) < most_shares;
    RunThread wanted = {.pid = pid, .tid = tid, .is_first = count == 0};
    if (!g_hash_table_contains(run->threads.all, &wanted) && (!has_room || count >= MOST_THREADS))
        wanted.tid = 0;
    if (!g_hash_table_contains(run->threads.all, &wanted) && (!has_room || count >= MOST_PROCESSES))
        wanted.pid = 0;
    RunThread *thread = threads_find_or_add(run, wanted);
    if (!thread->row.id)
        run_mark_changed(run->changed.threads, &thread->row);
    return thread;
}

void threads_name(Run *run, RunThread *thread, const char *name) {
    if (!thread->tid || !*name || g_strcmp0(thread->name, name) == 0)
        return;
    thread->name = run_text(run, name);
    run_mark_changed(run->changed.threads, &thread->row);
}

void threads_mark_partial(Run *run, RunThread *thread) {
    thread->is_partial = thread->tid;
    run_mark_changed(run->changed.threads, &thread->row);
}
