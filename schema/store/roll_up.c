#include "schema/store/roll_up.h"

#include "schema/store/logs.h"
#include "schema/store/removals.h"
#include "schema/store/rss.h"

#define SECOND_NS INT64_C(1000000000)

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, MERGES_AT_ONCE = 32 };

typedef struct {
    int from_s, to_s, age_s;
} Stage;

/* The intervals of run ?1 with grain ?2 whose middle lies from ?3 up to ?4. */
#define FELLOWS " FROM intervals WHERE +run_id = ?1 AND grain_s = ?2 AND middle_at_ns >= ?3 AND middle_at_ns < ?4"

/* Returns whether there were several. A merged interval gets a new id, so that old pages fall free whole. */
static bool merge(Database *database, int64_t run_id, int64_t from_ns, const Stage *stage) {
#define CELL SQL_INT(run_id), SQL_INT(stage->from_s), SQL_INT(from_ns), SQL_INT(from_ns + stage->to_s * SECOND_NS)
    if (database_integer(database, "SELECT count(*)" FELLOWS, CELL) == 1) {
        database_run(database, "UPDATE intervals SET grain_s = ?5 WHERE id IN (SELECT id" FELLOWS ")", CELL,
                     SQL_INT(stage->to_s));
        return false;
    }
    int64_t id = database_insert(
        database,
        "INSERT INTO intervals (run_id, start_ns, end_ns, middle_at_ns, grain_s, total_ns, wait_ns, preempted_ns,"
        " rss_bytes, most_rss_bytes) SELECT ?1, min(start_ns), max(end_ns), (SELECT started_at_ns FROM run_records "
        "WHERE id = ?1)"
        " + (min(start_ns) + max(end_ns)) / 2, ?5, sum(total_ns), sum(wait_ns), sum(preempted_ns),"
        " (SELECT rss_bytes" FELLOWS " AND rss_bytes NOT NULL ORDER BY start_ns DESC), max(most_rss_bytes)" FELLOWS,
        CELL, SQL_INT(stage->to_s));
    rss_merge_readings(database, id);
    database_run(database,
                 "INSERT INTO interval_figures (interval_id, packed) SELECT ?5, sum_packed(packed)"
                 " FROM interval_figures WHERE interval_id IN (SELECT id" FELLOWS ") HAVING count(*)",
                 CELL, SQL_INT(id));
    database_run(database, "DELETE FROM interval_figures WHERE interval_id IN (SELECT id" FELLOWS ")", CELL);
    database_run(database,
                 "INSERT INTO interval_metrics (interval_id, metric_id, amount, packed)"
                 " SELECT ?5, metric_id, sum(amount), sum_packed(packed) FROM interval_metrics"
                 " WHERE interval_id IN (SELECT id" FELLOWS ") GROUP BY metric_id",
                 CELL, SQL_INT(id));
    database_run(database, "DELETE FROM interval_metrics WHERE interval_id IN (SELECT id" FELLOWS ")", CELL);
    database_run(database, "DELETE" FELLOWS, CELL);
    return true;
}

/* Gives pairs of a run and the start of a stretch. */
static int read_due(Database *database, sqlite3_stmt *row, int64_t due[MERGES_AT_ONCE][2]) {
    int count = 0;
    for (; database_next_row(database, row); count++) {
        due[count][0] = sqlite3_column_int64(row, 0);
        due[count][1] = sqlite3_column_int64(row, 1);
    }
    return count;
}

bool roll_up_intervals(Database *database, int64_t now_ns, const Haste *haste) {
    static const Stage stages[] = {{1, 10, 5 * MINUTE},
                                   {10, MINUTE, DAY},
                                   {MINUTE, 10 * MINUTE, 7 * DAY},
                                   {10 * MINUTE, HOUR, 30 * DAY},
                                   {HOUR, DAY, 200 * DAY}};
    const char *sql = sql_format("SELECT DISTINCT run_id, middle_at_ns / ?2 * ?2 FROM intervals INDEXED BY"
                                 " intervals_by_age WHERE grain_s = ?1 AND middle_at_ns < ?3 / ?2 * ?2"
                                 " AND run_id NOT IN (%s) LIMIT %d",
                                 haste ? haste->spared : "", MERGES_AT_ONCE);
    for (const Stage *stage = stages; stage < stages + G_N_ELEMENTS(stages); stage++) {
        int64_t age_ns = stage->age_s * SECOND_NS, due[MERGES_AT_ONCE][2];
        if (haste)
            age_ns = MAX(age_ns >> haste->halvings, haste->youngest_ns);
        int count = read_due(database,
                             database_query(database, sql, SQL_INT(stage->from_s), SQL_INT(stage->to_s * SECOND_NS),
                                            SQL_INT(now_ns - age_ns)),
                             due);
        for (int i = 0; i < count; i++)
            if (merge(database, due[i][0], due[i][1], stage) && haste)
                removals_add(database, due[i][0], false, now_ns);
        if (count)
            return true;
    }
    return false;
}

bool roll_up_logs(Database *database, int64_t now_ns) {
    static const struct {
        Stage stage;
        int part_s, per_part;
    } stages[] = {{{MINUTE, 10 * MINUTE, 5 * MINUTE}, MINUTE, 4},
                  {{10 * MINUTE, HOUR, HOUR}, MINUTE, 1},
                  {{HOUR, DAY, DAY}, HOUR, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        const Stage *stage = &stages[i].stage;
        int64_t length_ns = stage->to_s * SECOND_NS, due[MERGES_AT_ONCE][2];
        sqlite3_stmt *row = database_query(
            database,
            "SELECT run_id, start_ns / ?2 * ?2 FROM log_periods CROSS JOIN run_records AS r ON r.id = run_id"
            " WHERE grain_s = ?1 AND started_at_ns + (start_ns / ?2 + 1) * ?2 <= ?3 LIMIT 1",
            SQL_INT(stage->from_s), SQL_INT(length_ns), SQL_INT(now_ns - stage->age_s * SECOND_NS));
        if (!read_due(database, row, due))
            continue;
        LogPeriod period = {due[0][0], due[0][1], length_ns, stages[i].part_s * SECOND_NS, stages[i].per_part};
        logs_thin_calls(database, &period, 0);
        logs_thin_waits(database, &period, 0);
        database_run(database, "DELETE FROM log_periods WHERE run_id = ?1 AND grain_s = ?2 AND start_ns / ?4 * ?4 = ?3",
                     SQL_INT(period.run_id), SQL_INT(stage->from_s), SQL_INT(period.start_ns), SQL_INT(length_ns));
        if (i + 1 < G_N_ELEMENTS(stages))
            logs_note_period(database, &period);
        return true;
    }
    return false;
}
