/* The run is first copied to temporary tables, so that no transaction lasts while the network is waited for. Earlier
 * totals are then found backwards, by taking deltas away, which needs none that the size cap has removed. */
#include "client/profctl/verbs/push/snapshots.h"

#include "client/profctl/analysis/clickhouse/later_columns.h"
#include "client/profctl/analysis/clickhouse/rows.h"
#include "schema/clickhouse/tables.h"
#include "schema/store/sharing.h"

/* Never 0, which stands for none. */
static void hash_values(sqlite3_context *context, int count, sqlite3_value **values) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (int i = 0; i < count; i++) {
        const guchar *text = sqlite3_value_text(values[i]);
        g_checksum_update(checksum, text ? text : (const guchar *)"", sqlite3_value_bytes(values[i]) + 1);
    }
    int64_t digest[4];
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    sqlite3_result_int64(context, digest[0] ? digest[0] : 1);
}

static void quote_for_array(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    GString *text = g_string_new("'");
    rows_append_escaped(text, (const char *)sqlite3_value_text(values[0]));
    sqlite3_result_text(context, g_string_free(g_string_append_c(text, '\''), FALSE), -1, g_free);
}

/* The columns of held_run. */
#define AS_STORED                                                                                                    \
    "host, label, started_at_ns, duration_ns, has_ended, exit_status, is_timed, was_paused, uncounted_calls,"        \
    " dropped_events, sample_event, sample_rate_hz, sampling_note, lost_samples, cut_samples, overhead_ns, samples," \
    " on_cpu_ns, sampled_cpu_ns"
#define METRIC_COLUMNS "metric, unit, rule, subject, id, total_amount, self_amount, total_error, self_error"
#define DERIVED "command, run, edition, progress, is_incomplete, calls, tags, filter_rules, gaps"

void snapshots_prepare(Database *database) {
    database_add_function(database, "hash", hash_values);
    database_add_function(database, "quote_for_array", quote_for_array);
    database_run_script(
        database,
        "CREATE TEMP TABLE held_run (" AS_STORED ", " DERIVED ");"
        "CREATE TEMP TABLE held_functions (id INTEGER PRIMARY KEY, key, line, " FIGURES ", estimated, self_estimated,"
        " max_ns, inline_shift_ns, buckets);"
        "CREATE TEMP TABLE held_stacks (id INTEGER PRIMARY KEY, key, parent_key, function_key, depth, " FIGURES ","
        " estimated, self_estimated, preempted_ns DEFAULT 0, has_only_metrics);"
        "CREATE TEMP TABLE held_deltas (subject, twice_middle_ns, id, " FIGURES ");"
        "CREATE INDEX temp.held_deltas_by_time ON held_deltas (subject, twice_middle_ns);"
        "CREATE TEMP TABLE held_metrics (" METRIC_COLUMNS ");"
        "CREATE TEMP TABLE held_times (at_ns INTEGER PRIMARY KEY);"
        "CREATE TEMP TABLE named (key INTEGER PRIMARY KEY)");
}

#define KNOWN_FIGURES                                                                                        \
    "iif(t.sampled AND t.calls = 0, NULL, t.calls), t.total_ns, t.self_ns, t.wait_total_ns, t.wait_self_ns," \
    " t.preempted_total_ns, t.preempted_self_ns, t.estimated, t.self_estimated"
#define LATER_DELTAS(subject)                                                             \
    "INSERT INTO held_deltas (subject, twice_middle_ns, id, " FIGURES ")"                 \
    " SELECT '" subject "', start_ns + end_ns, " subject "_id, " FIGURES " FROM " subject \
    "_intervals WHERE run_id = ?1 AND end_ns > ?2 AND EXISTS (SELECT 1 FROM held_times)"

#define METRIC_ROWS(subject)                                                                                           \
    " SELECT metric, m.unit, rule, '" subject "', key, total_amount, self_amount, total_error, self_error"             \
    " FROM " subject "_metrics JOIN metrics AS m USING (run_id, metric) JOIN held_" subject "s ON id = " subject "_id" \
    " WHERE run_id = ?1"

static void hold_run(Database *database, int64_t run, int64_t after_ns, int64_t spacing_ns) {
    static const char *const statements[] = {
        /* A run that holds several ranks is not that of the first. */
        "INSERT INTO held_run (" AS_STORED ", " DERIVED ") SELECT " AS_STORED ", " SHARED_COMMAND ","
        " (SELECT uuid FROM runs WHERE id = ?1),"
        " hash(r.duration_ns, " RUN_PROGRESS ", r.pruned_until_ns,"
        "  (SELECT count(*) FROM intervals WHERE run_id = ?1)), " RUN_PROGRESS ","
        " incomplete OR EXISTS (SELECT 1 FROM processes WHERE state = 'lost' AND run_id = ?1),"
        " (SELECT total(calls) FROM functions WHERE run_id = ?1),"
        " (SELECT group_concat(quote_for_array(name || '=' || value)) FROM run_tags WHERE run_id = ?1 AND NOT"
        "  (name = 'rank' AND EXISTS (SELECT 1 FROM threads WHERE run_id = ?1 AND CAST(rank AS TEXT) != value))),"
        " (SELECT json_group_array(json_array(action, pattern, matched)) FROM filter_rules WHERE run_id = ?1),"
        " (SELECT json_group_array(json_array(missing, cause, start_ns, end_ns)) FROM gaps WHERE run_id = ?1)"
        " FROM run_records AS r WHERE id = ?1",
        /* Functions that are alike in one run, such as a constructor's variants, are numbered. */
        "INSERT INTO held_functions (id, key, line, " FIGURES ", estimated, self_estimated,"
        " max_ns, inline_shift_ns, buckets)"
        " SELECT t.id,"
        " hash(m.name, t.name, file, row_number() OVER (PARTITION BY m.name, t.name, file ORDER BY t.id)),"
        " line, " KNOWN_FIGURES ", min(max_ns, total_ns), inline_shift_ns, buckets"
        " FROM functions AS t LEFT JOIN modules AS m ON m.id = module_id"
        " LEFT JOIN histograms ON function_id = t.id WHERE t.run_id = ?1",
        "WITH RECURSIVE tree(id, key, parent_key, function_key, depth) AS (SELECT 0, 0, 0, 0, 0 UNION ALL"
        " SELECT s.id, hash(tree.key, f.key), tree.key, coalesce(f.key, 0), depth + 1 FROM tree CROSS JOIN stacks AS s"
        " ON s.run_id = ?1 AND s.parent_id = tree.id LEFT JOIN held_functions AS f ON f.id = s.function_id)"
        " INSERT INTO held_stacks (id, key, parent_key, function_key, depth, " FIGURES ","
        " estimated, self_estimated, preempted_ns, has_only_metrics)"
        " SELECT tree.*, " KNOWN_FIGURES ", 0, has_only_metrics FROM tree JOIN stacks AS t USING (id)",
        "UPDATE held_stacks SET preempted_ns = w.ns FROM (SELECT stack_id, sum(wait_ns) AS ns FROM waits"
        " WHERE run_id = ?1 AND state = 'preempted' GROUP BY stack_id) AS w WHERE id = w.stack_id",
        "INSERT INTO held_metrics (" METRIC_COLUMNS ")"
        " SELECT metric, unit, rule, 'run', 0, amount, NULL, error, NULL FROM metrics WHERE run_id = ?1"
        " UNION ALL" METRIC_ROWS("function") " UNION ALL" METRIC_ROWS("stack"),
        "INSERT INTO held_times (at_ns)"
        " SELECT min(start_ns) FROM intervals WHERE run_id = ?1"
        " GROUP BY start_ns / ?3 HAVING min(start_ns) > ?2 + ?3 / 4 * 3"
        " AND min(start_ns) < (SELECT duration_ns FROM held_run) - ?3 / 2",
        LATER_DELTAS("function"),
        LATER_DELTAS("stack"),
    };
    database_run_script(database, "DELETE FROM held_run; DELETE FROM held_functions; DELETE FROM held_stacks;"
                                  "DELETE FROM held_metrics; DELETE FROM held_deltas; DELETE FROM held_times");
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        database_run(database, statements[i], SQL_INT(run), SQL_INT(after_ns), SQL_INT(spacing_ns));
}

/* A run's rows are only added, and keep their order in a copy, so a count says which ones the server has. */
#define NEW_FUNCTIONS "(SELECT * FROM held_functions ORDER BY id LIMIT -1 OFFSET ?1) AS h"
#define NEW_STACKS "(SELECT * FROM held_stacks ORDER BY id LIMIT -1 OFFSET ?1) AS h"

static void add_names(Database *database, Cursor cursor, Outbox *outbox) {
    static const char functions[] =
        "SELECT h.key AS function_id, f.name AS function, coalesce(symbol, f.name) AS symbol, m.name AS module, file"
        " FROM " NEW_FUNCTIONS " CROSS JOIN functions AS f USING (id)"
        " LEFT JOIN modules AS m ON m.id = f.module_id WHERE h.key NOT IN named";
    static const char stacks[] =
        "SELECT h.key AS stack_id, parent_key AS parent_id, function_key AS function_id, depth, stack"
        " FROM " NEW_STACKS " CROSS JOIN stack_texts AS s ON s.stack_id = h.id WHERE h.key NOT IN named";
    outbox_add(outbox, TO_FUNCTIONS, database, database_query(database, functions, SQL_INT(cursor.named_functions)));
    outbox_add(outbox, TO_STACKS, database, database_query(database, stacks, SQL_INT(cursor.named_stacks)));
    database_run(database, "INSERT OR IGNORE INTO named (key) SELECT key FROM " NEW_FUNCTIONS,
                 SQL_INT(cursor.named_functions));
    database_run(database,
                 "INSERT OR IGNORE INTO named (key)"
                 " SELECT key FROM " NEW_STACKS,
                 SQL_INT(cursor.named_stacks));
}

/* As in a time window, an interval lies on the side where its middle is. */
static void go_back(Database *database, const char *subject, int64_t from_ns, int64_t to_ns) {
    static const char update[] =
        "UPDATE held_%ss SET calls = calls - d.calls_since, total_ns = total_ns - total, self_ns = self_ns - self,"
        " wait_total_ns = wait_total_ns - wait_total, wait_self_ns = wait_self_ns - wait_self,"
        " preempted_total_ns = preempted_total_ns - preempted_total,"
        " preempted_self_ns = preempted_self_ns - preempted_self"
        " FROM (SELECT id AS changed, sum(calls) AS calls_since, sum(total_ns) AS total, sum(self_ns) AS self,"
        "  coalesce(sum(wait_total_ns), 0) AS wait_total, coalesce(sum(wait_self_ns), 0) AS wait_self,"
        "  coalesce(sum(preempted_total_ns), 0) AS preempted_total,"
        "  coalesce(sum(preempted_self_ns), 0) AS preempted_self FROM held_deltas"
        "  WHERE subject = ?1 AND twice_middle_ns > 2 * ?2 AND twice_middle_ns <= 2 * ?3 GROUP BY id) AS d"
        " WHERE id = changed";
    database_run(database, sql_format(update, subject), SQL_TEXT(subject), SQL_INT(to_ns), SQL_INT(from_ns));
}

/* ?1 is the time, and ?2 whether that is now. */
#define IDENTITY                                                                                 \
    "(SELECT printf('%010d', (started_at_ns + ?1) / 60000000000 * 60) FROM held_run) AS minute," \
    " (SELECT run FROM held_run) AS run, ?1 AS at_ns, (SELECT edition FROM held_run) AS edition"
#define WAITS "wait_total_ns, wait_self_ns"
#define HAS_RUN "calls > 0 OR total_ns > 0 OR self_ns > 0"
/* A parent's id is lower than its children's. */
#define KNOWN_STACKS \
    "held_stacks WHERE NOT has_only_metrics AND (?2 OR id <= (SELECT max(id) FROM held_stacks WHERE " HAS_RUN "))"
#define BUCKET_FIELD(index)                                       \
    "CAST((SELECT json_group_array(json_extract(value, '$[" index \
    "]')) FROM json_each(iif(?2, buckets, NULL))) AS BLOB)"
#define BUCKETS       \
    BUCKET_FIELD("1") \
    " AS bucket_low_ns, " BUCKET_FIELD("2") " AS bucket_high_ns, " BUCKET_FIELD("3") " AS bucket_calls"

static void add_snapshot(Database *database, int64_t at_ns, bool is_now, Outbox *outbox) {
    static const char functions[] =
        IDENTITY ", key AS function_id, line, calls, total_ns, self_ns, " WAITS ","
                 " estimated, self_estimated, iif(?2, max_ns, NULL) AS max_ns,"
                 " iif(?2, self_ns + inline_shift_ns, NULL) AS source_self_ns, " BUCKETS " FROM held_functions"
                 " WHERE " HAS_RUN " OR key IN (SELECT function_key FROM " KNOWN_STACKS ")";
    static const char stacks[] =
        IDENTITY ", key AS stack_id, calls, total_ns, self_ns, " WAITS ", estimated, self_estimated,"
                 " iif(?2, preempted_ns, NULL) AS preempted_ns FROM " KNOWN_STACKS;
    static const char snapshot[] = IDENTITY
        ", ?2 * progress AS progress, ?3 AS function_rows, ?4 AS stack_rows,"
        " (SELECT count(*) FROM held_functions) AS named_functions, (SELECT count(*) FROM held_stacks) AS named_stacks,"
        " calls > 0 AS has_calls,"
        " CAST('[' || coalesce(tags, '') || ']' AS BLOB) AS tags, filter_rules, host, label, command, started_at_ns,"
        " ?2 AND has_ended AS has_ended, exit_status, is_timed, was_paused, "
        " is_incomplete OR (NOT ?5 AND gaps != '[]') AS incomplete,"
        " uncounted_calls, dropped_events, sample_event, sample_rate_hz, sampling_note, lost_samples, cut_samples,"
        " iif(?2, overhead_ns, CAST(overhead_ns * (SELECT total(calls) FROM held_functions) / max(calls, 1) AS INT))"
        " AS overhead_ns, iif(?2, samples, NULL) AS samples, iif(?2, on_cpu_ns, NULL) AS on_cpu_ns,"
        " iif(?2, sampled_cpu_ns, NULL) AS sampled_cpu_ns FROM held_run";
    bool has_later = later_columns_exist(database);
    const char *figures = has_later ? LATER_FIGURES ", " : "";
    SqlValue at = SQL_INT(at_ns), now = SQL_INT(is_now);
    int64_t function_rows =
        outbox_add(outbox, TO_FUNCTION_TOTALS, database,
                   database_query(database, sql_format("SELECT %s%s", figures, functions), at, now));
    int64_t stack_rows = outbox_add(outbox, TO_STACK_TOTALS, database,
                                    database_query(database, sql_format("SELECT %s%s", figures, stacks), at, now));
    if (is_now && later_columns_have_metrics(database))
        outbox_add(outbox, TO_METRIC_TOTALS, database,
                   database_query(database, "SELECT " IDENTITY ", " METRIC_COLUMNS " FROM held_metrics", at));
    outbox_add(outbox, TO_SNAPSHOTS, database,
               database_query(database, sql_format("SELECT %s%s", has_later ? "gaps, " : "", snapshot), at, now,
                              SQL_INT(function_rows), SQL_INT(stack_rows), SQL_INT(has_later)));
}

bool snapshots_send(Database *database, int64_t run, Cursor cursor, int64_t spacing_ns, Outbox *outbox, int64_t *count,
                    GError **error) {
    database_run(database, "BEGIN");
    hold_run(database, run, cursor.at_ns, spacing_ns);
    add_names(database, cursor, outbox);
    if (!database_commit(database, error))
        return false;
    if (!database_integer(database, "SELECT count(*) FROM held_run")) /* it was deleted meanwhile */
        return database_check(database, error);
    int64_t at_ns = database_integer(database, "SELECT duration_ns FROM held_run");
    for (bool is_now = true;; is_now = false) {
        add_snapshot(database, at_ns, is_now, outbox);
        ++*count;
        int64_t earlier_ns =
            database_integer(database, "SELECT max(at_ns) FROM held_times WHERE at_ns < ?", SQL_INT(at_ns));
        if (!database_check(database, error) ||
            !outbox_send(outbox, earlier_ns ? SEND_WITHIN_RUN : SEND_BETWEEN_RUNS, error))
            return false;
        if (!earlier_ns)
            return true;
        go_back(database, "function", at_ns, earlier_ns);
        go_back(database, "stack", at_ns, earlier_ns);
        at_ns = earlier_ns;
    }
}
