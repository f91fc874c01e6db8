#include "schema/store/intervals.h"

#include "schema/store/samples.h"
#include "schema/store/writer.h"

#define SECOND_NS INT64_C(1000000000)

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, STACK_DELTAS_PER_SECOND = 250, MERGES_AT_ONCE = 32 };

#define DELTA_FIGURES "calls, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns, preempted_self_ns"
#define ADD_DELTA                                                                                         \
    " ON CONFLICT DO UPDATE SET calls = calls + excluded.calls, total_ns = total_ns + excluded.total_ns," \
    " self_ns = self_ns + excluded.self_ns, wait_total_ns = wait_total_ns + excluded.wait_total_ns,"      \
    " wait_self_ns = wait_self_ns + excluded.wait_self_ns,"                                               \
    " preempted_total_ns = preempted_total_ns + excluded.preempted_total_ns,"                             \
    " preempted_self_ns = preempted_self_ns + excluded.preempted_self_ns"

static int64_t add_interval(Database *database, const Run *run, const char *subject, int64_t start_ns) {
    return database_insert(database, "INSERT INTO intervals (run_id, subject, start_ns, end_ns) VALUES (?, ?, ?, ?)",
                           SQL_INT(run->id), SQL_TEXT(subject), SQL_INT(start_ns),
                           SQL_INT(MAX(start_ns, run->duration_ns)));
}

/* Syncs and ending processes cause commits at any time, so a short interval is lengthened instead of followed. */
static int64_t current_interval(Database *database, const Run *run, const char *subject) {
    int64_t id = 0, start_ns = 0;
    int64_t end_ns =
        database_integer(database, "SELECT pruned_until_ns FROM run_records WHERE id = ?", SQL_INT(run->id));
    sqlite3_stmt *last = database_query(database,
                                        "SELECT id, start_ns, end_ns FROM intervals WHERE run_id = ? AND subject = ? "
                                        "ORDER BY start_ns DESC LIMIT 1",
                                        SQL_INT(run->id), SQL_TEXT(subject));
    while (database_next_row(database, last)) {
        id = sqlite3_column_int64(last, 0);
        start_ns = sqlite3_column_int64(last, 1);
        end_ns = sqlite3_column_int64(last, 2);
    }
    if (!id || (run->duration_ns - start_ns > SECOND_NS && run->duration_ns > end_ns))
        return add_interval(database, run, subject, end_ns);
    database_run(database, "UPDATE intervals SET end_ns = max(end_ns, ?) WHERE id = ?", SQL_INT(run->duration_ns),
                 SQL_INT(id));
    return id;
}

static void add_deltas(Database *database, const Run *run, const char *subject, const GPtrArray *changed) {
    int64_t interval = changed->len ? current_interval(database, run, subject) : 0;
    for (guint i = 0; i < changed->len; i++) {
        const RunRow *row = changed->pdata[i];
        if (!row->unstored.calls && !row->unstored.total_ns && !row->unstored.self_ns)
            continue;
        database_run(
            database,
            "INSERT INTO deltas (interval_id, subject_id, " DELTA_FIGURES ")"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)" ADD_DELTA,
            SQL_INT(interval), SQL_INT(row->id), SQL_INT(row->unstored.calls), writer_time(run, row->unstored.total_ns),
            writer_time(run, row->unstored.self_ns), samples_waiting(run, row->unstored.wait_total_ns),
            samples_waiting(run, row->unstored.wait_self_ns), samples_preempted(run, row->unstored.preempted_total_ns),
            samples_preempted(run, row->unstored.preempted_self_ns));
    }
}

/* A stack's or an edge's newest delta is implied by its row, and is copied out the less often the more stacks there
 * are. */
static void slice_stacks(Database *database, const Run *run) {
    int64_t start_ns =
        database_integer(database, "SELECT stacks_sliced_until_ns FROM run_records WHERE id = ?", SQL_INT(run->id));
    int64_t seconds = MIN(g_hash_table_size(run->stacks) / STACK_DELTAS_PER_SECOND, MINUTE - 1);
    if (run->has_ended || run->duration_ns - start_ns < seconds * SECOND_NS + SECOND_NS / 2)
        return;
#define UNSLICED " WHERE run_id = ? AND (calls != sliced_calls OR total_ns != sliced_total_ns)"
    database_run(database,
                 "INSERT INTO deltas (interval_id, subject_id, " DELTA_FIGURES ")"
                 " SELECT ?, id, calls - sliced_calls, total_ns - sliced_total_ns,"
                 " self_ns - sliced_self_ns, wait_total_ns - sliced_wait_total_ns,"
                 " wait_self_ns - sliced_wait_self_ns, preempted_total_ns - sliced_preempted_total_ns,"
                 " preempted_self_ns - sliced_preempted_self_ns FROM stacks" UNSLICED,
                 SQL_INT(add_interval(database, run, "stack", start_ns)), SQL_INT(run->id));
    database_run(
        database,
        "UPDATE stacks SET sliced_calls = coalesce(calls, 0), sliced_total_ns = total_ns, sliced_self_ns = self_ns,"
        " sliced_wait_total_ns = wait_total_ns, sliced_wait_self_ns = wait_self_ns,"
        " sliced_preempted_total_ns = preempted_total_ns, sliced_preempted_self_ns = preempted_self_ns" UNSLICED,
        SQL_INT(run->id));
    database_run(database,
                 "INSERT INTO deltas (interval_id, subject_id, calls, total_ns)"
                 " SELECT ?, id, calls - sliced_calls, total_ns - sliced_total_ns FROM edges" UNSLICED,
                 SQL_INT(add_interval(database, run, "edge", start_ns)), SQL_INT(run->id));
    database_run(database, "UPDATE edges SET sliced_calls = calls, sliced_total_ns = total_ns" UNSLICED,
                 SQL_INT(run->id));
    database_run(database, "UPDATE run_records SET stacks_sliced_until_ns = ? WHERE id = ?", SQL_INT(run->duration_ns),
                 SQL_INT(run->id));
}

void intervals_add(Database *database, const Run *run) {
    add_deltas(database, run, "function", run->changed.functions);
    add_deltas(database, run, "thread", run->changed.threads);
    if (run->changed.stacks->len)
        slice_stacks(database, run);
}

typedef struct {
    int from_s, to_s, age_s;
} Stage;

/* The intervals that begin in the same minute, hour or day of their run as interval ?1, and have its grain. */
#define FELLOWS                                                                                           \
    "SELECT i.id FROM intervals AS first JOIN intervals AS i USING (run_id, subject) WHERE first.id = ?1" \
    " AND i.start_ns >= first.start_ns / ?2 * ?2 AND i.start_ns < (first.start_ns / ?2 + 1) * ?2"         \
    " AND +i.grain_s = first.grain_s AND i.id != ?1"

static void merge_fellows(Database *database, int64_t id, const Stage *stage) {
    SqlValue first = SQL_INT(id), span = SQL_INT(stage->to_s * SECOND_NS);
    database_run(database,
                 "INSERT INTO deltas (interval_id, subject_id, " DELTA_FIGURES ")"
                 " SELECT ?1, subject_id, " DELTA_FIGURES " FROM deltas "
                 "WHERE interval_id IN (" FELLOWS ")" ADD_DELTA,
                 first, span);
    database_run(database, "DELETE FROM deltas WHERE interval_id IN (" FELLOWS ")", first, span);
    database_run(database,
                 "UPDATE intervals SET (start_ns, end_ns) = (SELECT min(start_ns), max(end_ns) FROM intervals"
                 " WHERE id IN (" FELLOWS " UNION SELECT ?1)) WHERE id = ?1",
                 first, span);
    database_run(database, "DELETE FROM intervals WHERE id IN (" FELLOWS ")", first, span);
    database_run(database, "UPDATE intervals SET grain_s = ? WHERE id = ?", SQL_INT(stage->to_s), first);
}

bool intervals_roll_up(Database *database, int64_t now_ns) {
    static const Stage stages[] = {{1, MINUTE, 5 * MINUTE}, {MINUTE, HOUR, HOUR}, {HOUR, DAY, 7 * DAY}};
    int merges = 0;
    for (const Stage *stage = stages; stage < stages + G_N_ELEMENTS(stages); stage++)
        for (; merges < MERGES_AT_ONCE; merges++) {
            int64_t id = database_integer(
                database,
                "SELECT i.id FROM intervals AS i JOIN run_records AS r ON r.id = i.run_id WHERE i.grain_s = ?1"
                " AND r.started_at_ns + (i.start_ns / ?2 + 1) * ?2 <= ?3 LIMIT 1",
                SQL_INT(stage->from_s), SQL_INT(stage->to_s * SECOND_NS), SQL_INT(now_ns - stage->age_s * SECOND_NS));
            if (!id)
                break;
            merge_fellows(database, id, stage);
        }
    return merges == MERGES_AT_ONCE;
}
