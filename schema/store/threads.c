#include "schema/model/threads.h"
#include "schema/model/commands.h"
#include "schema/store/parts.h"
#include "schema/store/samples.h"

void threads_recall(Database *database, Run *run, int64_t run_id) {
    sqlite3_stmt *row =
        database_query(database, "SELECT id, pid, tid, is_first FROM threads WHERE run_id = ?", SQL_INT(run_id));
    while (database_next_row(database, row))
        threads_find_or_add(run, (RunThread){.row.id = sqlite3_column_int64(row, 0),
                                             .pid = (uint32_t)sqlite3_column_int64(row, 1),
                                             .tid = (uint32_t)sqlite3_column_int64(row, 2),
                                             .is_first = sqlite3_column_int(row, 3)});
    run->threads.stored_shares =
        database_integer(database, "SELECT count(*) FROM shares WHERE run_id = ?", SQL_INT(run_id));
}

static void write_thread(Writer *writer, const Run *run, RunThread *thread) {
    Database *database = writer->database;
    const Totals *added = &thread->row.unstored;
    const RunCommand *command = commands_latest(run, thread->pid);
    if (!thread->row.id)
        writer_set_id(
            writer, &thread->row.id,
            database_integer(database,
                             "INSERT INTO threads (id, run_id, pid, tid, name, rank, is_first, partial, calls,"
                             " total_ns, wait_total_ns, preempted_total_ns, estimated)"
                             " VALUES (NULL, ?, ?, ?, NULL, NULL, ?, 0, 0, ?, ?, ?, 0)"
                             " ON CONFLICT DO UPDATE SET partial = partial RETURNING id",
                             SQL_INT(run->id), SQL_INT(thread->pid), SQL_INT(thread->tid), SQL_INT(thread->is_first),
                             writer_time(run, 0), samples_waiting(run, 0), samples_preempted(run, 0)));
    database_run(database,
                 "UPDATE threads SET name = coalesce(?, name), rank = coalesce(nullif(?, 0) - 1, rank),"
                 " partial = partial OR ?, calls = calls + ?, total_ns = total_ns + ?,"
                 " wait_total_ns = wait_total_ns + ?, preempted_total_ns = preempted_total_ns + ?,"
                 " estimated = estimated OR ?, command_id = ? WHERE id = ?",
                 SQL_TEXT(thread->name), SQL_INT(thread->rank_plus_one), SQL_INT(thread->is_partial),
                 SQL_INT(added->calls), SQL_INT(added->total_ns), SQL_INT(added->wait_total_ns),
                 SQL_INT(added->preempted_total_ns), SQL_INT(added->estimated), SQL_INT(command ? command->row.id : 0),
                 SQL_INT(thread->row.id));
}

/* For `count` threads with consecutive ids, from the share's own on. */
static void write_share(Database *database, Run *run, const Share *share, int64_t count) {
#define SHARE(thread_id)                                                                                           \
    SQL_INT(run->id), SQL_INT(share->subject), SQL_INT(share->row->id), SQL_INT(thread_id), SQL_INT(share->calls), \
        writer_time(run, share->total_ns), writer_time(run, share->self_ns)
#define ADD_TO_SHARES                                                                        \
    "UPDATE shares SET calls = calls + ?5, total_ns = total_ns + ?6, self_ns = self_ns + ?7" \
    " WHERE run_id = ?1 AND subject = ?2 AND subject_id = ?3 AND thread_id"
    int64_t first = share->thread->row.id;
    if (database_run(database, count == 1 ? ADD_TO_SHARES " = ?4" : ADD_TO_SHARES " BETWEEN ?4 AND ?8", SHARE(first),
                     SQL_INT(first + count - 1)) == count)
        return;
    for (int64_t id = first; id < first + count; id++)
        run->threads.stored_shares += database_run(
            database,
            "INSERT OR IGNORE INTO shares (run_id, subject, subject_id, thread_id, calls, total_ns, self_ns)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            SHARE(id));
}

/* A share with its key beside it, so that sorting follows no pointer. */
typedef struct {
    int64_t subject_id, thread_id;
    const Share *share;
    ShareSubject subject;
} KeyedShare;

static int compare_keys(const void *one, const void *other) {
    const KeyedShare *a = one, *b = other;
    if (a->subject != b->subject)
        return a->subject < b->subject ? -1 : 1;
    if (a->subject_id != b->subject_id)
        return a->subject_id < b->subject_id ? -1 : 1;
    return (a->thread_id > b->thread_id) - (a->thread_id < b->thread_id);
}

/* The threads of an idle pool all add the same to the same stack. */
static bool continues(const KeyedShare *share, const KeyedShare *next) {
    const Share *a = share->share, *b = next->share;
    return a->row == b->row && next->thread_id == share->thread_id + 1 && a->calls == b->calls &&
           a->total_ns == b->total_ns && a->self_ns == b->self_ns;
}

/* Shares go in the table's order, so that SQLite visits each of its pages once. */
void threads_write(Writer *writer, Run *run) {
    for (guint i = 0; i < run->changed.threads->len; i++)
        write_thread(writer, run, run->changed.threads->pdata[i]);
    g_autoptr(GArray) ordered =
        g_array_sized_new(FALSE, FALSE, sizeof(KeyedShare), g_hash_table_size(run->threads.unstored_shares));
    GHashTableIter all;
    g_hash_table_iter_init(&all, run->threads.unstored_shares);
    for (const Share *share; g_hash_table_iter_next(&all, (void **)&share, NULL);) {
        KeyedShare keyed = {share->row->id, share->thread->row.id, share, share->subject};
        g_array_append_val(ordered, keyed);
    }
    g_array_sort(ordered, compare_keys);
    const KeyedShare *shares = (const KeyedShare *)ordered->data;
    for (guint first = 0, end; first < ordered->len; first = end) {
        for (end = first + 1; end < ordered->len && continues(&shares[end - 1], &shares[end]);)
            end++;
        write_share(writer->database, run, shares[first].share, end - first);
    }
}
