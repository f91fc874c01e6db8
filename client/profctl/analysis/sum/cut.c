#include "client/profctl/analysis/sum/cut.h"

#include "client/profctl/analysis/sum/metrics.h"
#include "schema/store/figures.h"
#include "schema/store/tables.h"

/* A window takes the intervals whose middle is inside it, or else those that it lies in. */
static void choose_intervals(Database *database, const char *runs, int64_t since_ns, int64_t until_ns) {
    database_run_script(database, "CREATE TEMP TABLE cut_intervals AS SELECT * FROM main.intervals WHERE 0");
    static const char *const conditions[] = {"started_at_ns + (start_ns + end_ns) / 2 BETWEEN ?1 AND ?2 - 1",
                                             "started_at_ns + end_ns > ?1 AND started_at_ns + start_ns < ?2"};
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++)
        if (database_run(database,
                         sql_format("INSERT INTO cut_intervals (%s) SELECT i.* FROM main.run_records AS r"
                                    " CROSS JOIN main.intervals AS i ON run_id = r.id WHERE r.id IN (%s)"
                                    " AND started_at_ns < ?2 AND started_at_ns + duration_ns >= ?1 AND %s",
                                    tables_column_list("intervals"), runs, conditions[i]),
                         SQL_INT(since_ns), SQL_INT(until_ns)))
            return;
}

/* cut_spans has the part of each run that is taken, in the run's own times, and what to add to those. */
static void find_spans(Database *database, const char *runs, int64_t since_ns, int64_t until_ns, Covered *covered) {
    database_run_script(database, "CREATE TEMP TABLE cut_spans AS SELECT run_id AS run, min(start_ns) AS since_ns,"
                                  " max(end_ns) AS until_ns, started_at_ns AS offset_ns FROM cut_intervals"
                                  " JOIN main.run_records AS r ON r.id = run_id GROUP BY run_id");
    sqlite3_stmt *row = database_query(
        database, "SELECT min(offset_ns + since_ns), max(offset_ns + until_ns), count(*),"
                  " (SELECT max(end_ns - start_ns) FROM cut_intervals), (SELECT sum(max(0, until - max(since,"
                  "  coalesce(before, since)))) FROM (SELECT offset_ns + since_ns AS since, offset_ns + until_ns AS"
                  "  until, max(offset_ns + until_ns) OVER (ORDER BY offset_ns + since_ns ROWS BETWEEN UNBOUNDED"
                  "  PRECEDING AND 1 PRECEDING) AS before FROM cut_spans)) FROM cut_spans");
    while (database_next_row(database, row))
        *covered = (Covered){.since_ns = sqlite3_column_int64(row, 0),
                             .until_ns = sqlite3_column_int64(row, 1),
                             .runs = sqlite3_column_int64(row, 2),
                             .longest_interval_ns = sqlite3_column_int64(row, 3),
                             .recorded_ns = sqlite3_column_int64(row, 4)};
    covered->was_pruned =
        database_integer(database,
                         sql_format("SELECT 1 FROM main.run_records WHERE id IN (%s) AND pruned_until_ns > 0"
                                    " AND started_at_ns + pruned_until_ns > ? AND started_at_ns < ?",
                                    runs),
                         SQL_INT(since_ns), SQL_INT(until_ns));
    database_run(database, "UPDATE cut_spans SET offset_ns = offset_ns - ?", SQL_INT(covered->since_ns));
}

/* Ids are the file's and so differ between runs, except those of a run's own sums. */
static void add_up_intervals(Database *database) {
#define FIGURES \
    " calls, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns, preempted_self_ns, inline_shift_ns"
    database_run_script(
        database, "CREATE TEMP TABLE cut_figures (subject INTEGER, id INTEGER, run INTEGER," FIGURES ","
                  " PRIMARY KEY (subject, id, run)) WITHOUT ROWID;"
                  "INSERT INTO cut_figures (subject, id, run," FIGURES ") SELECT subject, subject_id, run," FIGURES
                  " FROM (SELECT run, (SELECT sum_packed(packed) FROM cut_intervals AS i"
                  "  CROSS JOIN main.interval_figures ON interval_id = i.id WHERE i.run_id = run) AS sum"
                  " FROM cut_spans) CROSS JOIN unpacked(sum) ORDER BY 1, 2");
}

/* Calls and waits have exact times, so the window is not rounded for them. The gaps are those of its intervals. */
static void cut_logs(Database *database, int64_t since_ns, int64_t until_ns) {
#define ASKED                                                                                          \
    "(SELECT run, ?1 - started_at_ns AS since_ns, ?2 - started_at_ns AS until_ns FROM cut_spans JOIN " \
    "main.run_records ON id = run)"
    database_run(database,
                 "CREATE TEMP TABLE cut_kept_calls AS SELECT c.* FROM " ASKED
                 " CROSS JOIN main.functions AS f ON f.run_id = run"
                 " AND f.max_ns NOT NULL CROSS JOIN main.kept_calls AS c ON c.run_id = run AND function_id = f.id"
                 " AND start_ns BETWEEN since_ns - f.max_ns AND until_ns - 1 AND start_ns + duration_ns > since_ns",
                 SQL_INT(since_ns), SQL_INT(until_ns));
    database_run(database,
                 "CREATE TEMP TABLE cut_kept_waits AS SELECT k.* FROM " ASKED
                 " CROSS JOIN main.kept_waits AS k ON run_id = run"
                 " AND start_ns < until_ns AND start_ns + duration_ns > since_ns",
                 SQL_INT(since_ns), SQL_INT(until_ns));
    database_run_script(
        database,
        "CREATE TEMP TABLE cut_run_gaps AS SELECT run_id, missing, cause, max(start_ns, since_ns) + offset_ns AS"
        " start_ns, min(end_ns, until_ns) + offset_ns AS end_ns FROM cut_spans CROSS JOIN main.run_gaps AS g"
        " ON run_id = run AND (g.end_ns IS NULL OR g.end_ns > since_ns) AND g.start_ns <= until_ns");
}

/* Takes the rows that have figures or that `also` selects. A figure that is unknown for the run stays so. */
static void cut_rows(Database *database, const char *name, Subject subject, const char *also, const char *figures) {
    g_auto(GStrv) replaced = g_strsplit(figures, " ", 0);
    g_autoptr(GString) values = g_string_new(NULL);
    for (const StoreColumn *column = tables_find(name)->columns; column->name; column++) {
        bool is_figure = g_strv_contains((const char *const *)replaced, column->name);
        g_string_append(values, is_figure ? ", CAST(coalesce(w.@, 0) + 0 * t.@ AS INTEGER) AS @" : ", t.@");
        g_string_replace(values, "@", column->name, 0);
    }
    database_run_script(database, sql_format("CREATE TEMP TABLE cut_%s AS SELECT %s FROM main.%s AS t"
                                             " LEFT JOIN cut_figures AS w ON subject = %d AND w.id = t.id"
                                             " WHERE t.id IN (SELECT id FROM cut_figures WHERE subject = %d UNION %s)",
                                             name, values->str + 1, name, subject, subject, also));
}

#define NO_OTHERS "SELECT NULL"
#define SPLIT_TOTALS "calls total_ns self_ns wait_total_ns wait_self_ns preempted_total_ns preempted_self_ns"

static void cut_waits(Database *database) {
    cut_rows(database, "waits", OF_WAIT,
             "SELECT wait_id FROM cut_kept_waits UNION SELECT json_extract(value, '$[1]') FROM cut_kept_calls AS c, "
             "json_each(c.waits)",
             "");
    database_run(database,
                 "UPDATE cut_waits AS t SET max_ns = NULL, (waits, wait_ns) = (SELECT coalesce(sum(calls), 0),"
                 " coalesce(sum(total_ns), 0) FROM cut_figures WHERE subject = ? AND id = t.id)",
                 SQL_INT(OF_WAIT));
    database_run_script(
        database,
        "CREATE TEMP TABLE cut_locks AS SELECT * FROM main.locks WHERE id IN (SELECT lock_id FROM cut_waits)");
}

static void cut_totals(Database *database) {
    database_run_script(
        database, "CREATE TEMP TABLE cut_named_stacks AS SELECT * FROM (WITH RECURSIVE named(id) AS (SELECT stack_id "
                  "FROM cut_kept_calls"
                  " UNION SELECT json_extract(value, '$[1]') FROM cut_kept_calls AS c, json_each(c.parts)"
                  " UNION SELECT json_extract(value, '$[5]') FROM cut_kept_calls AS c, json_each(c.waits)"
                  " UNION SELECT stack_id FROM cut_waits UNION SELECT holder_stack_id FROM cut_waits"
                  " UNION SELECT parent_id FROM cut_figures AS w CROSS JOIN main.stacks USING (id) WHERE subject = 2"
                  "  AND NOT EXISTS (SELECT 1 FROM cut_figures WHERE subject = 2 AND id = parent_id)"
                  " UNION SELECT parent_id FROM named JOIN main.stacks USING (id)) SELECT id FROM named)");
    cut_rows(database, "stacks", OF_STACK,
             "SELECT id FROM cut_named_stacks UNION SELECT stack_id FROM cut_metric_stacks", SPLIT_TOTALS);
    database_run_script(database,
                        "UPDATE cut_stacks SET has_only_metrics = 1 WHERE id NOT IN (SELECT id FROM cut_figures"
                        " WHERE subject = 2 UNION SELECT id FROM cut_named_stacks WHERE id NOTNULL)");
    cut_rows(database, "edges", OF_EDGE, NO_OTHERS, "calls total_ns");
    cut_rows(database, "threads", OF_THREAD, NO_OTHERS, "calls total_ns wait_total_ns preempted_total_ns");
    cut_rows(database, "functions", OF_FUNCTION,
             "SELECT function_id FROM cut_stacks UNION SELECT caller_id FROM cut_edges"
             " UNION SELECT callee_id FROM cut_edges UNION SELECT function_id FROM cut_histograms"
             " UNION SELECT function_id FROM cut_metric_functions",
             SPLIT_TOTALS " inline_shift_ns");
}

/* The run's histogram tells which durations a bucket's number stands for. */
static void cut_histograms(Database *database) {
    database_run(database,
                 "CREATE TEMP TABLE cut_histograms AS SELECT function_id, timed_calls,"
                 " (SELECT json_group_array(json_set(value, '$[3]', calls)) FROM json_each(buckets)"
                 "  CROSS JOIN cut_figures AS w ON subject = ?1 + json_extract(value, '$[0]')"
                 "  AND w.id = function_id) AS buckets,"
                 " (SELECT json_group_array(json_set(value, '$[3]', calls)) FROM json_each(long_buckets)"
                 "  CROSS JOIN cut_figures AS w ON subject = ?2 + json_extract(value, '$[0]')"
                 "  AND w.id = function_id) AS long_buckets"
                 " FROM main.histograms WHERE function_id IN (SELECT id FROM cut_figures WHERE subject >= ?1)",
                 SQL_INT(OF_BUCKET), SQL_INT(OF_LONG_BUCKET));
}

/* A function's longest kept call is taken for its longest only if it reaches the last of its buckets. Their bounds
 * were worked out with an earlier rate of the clock, hence the thousandth. */
static void find_longest_calls(Database *database) {
    database_run_script(
        database,
        "UPDATE cut_functions SET max_ns = NULL;"
        "UPDATE cut_functions SET max_ns = longest_ns FROM (SELECT function_id, max(duration_ns) AS longest_ns"
        " FROM cut_kept_calls JOIN cut_spans ON run = run_id WHERE start_ns + duration_ns BETWEEN since_ns AND until_ns"
        " GROUP BY 1) AS k"
        " JOIN cut_histograms USING (function_id) WHERE k.function_id = cut_functions.id AND longest_ns <= total_ns"
        " AND longest_ns * 1.001 >= (SELECT max(json_extract(value, '$[1]')) FROM (SELECT value FROM json_each(buckets)"
        "  UNION ALL SELECT value FROM json_each(long_buckets)))");
}

/* Of an empty window, the last run still says what kind of run it would have been. */
static void cut_runs(Database *database, const char *runs) {
    database_run_script(
        database,
        sql_format("CREATE TEMP TABLE cut_run_records AS SELECT * FROM main.run_records WHERE id IN (SELECT run FROM"
                   " cut_spans UNION SELECT max(id) FROM main.run_records WHERE id IN (%s)"
                   " AND NOT EXISTS (SELECT 1 FROM cut_spans))",
                   runs));
    database_run_script(database, "UPDATE cut_run_records SET kernel_cpu_ns = NULL, pruned_until_ns = 0");
    g_auto(GStrv) sums = g_strsplit(FIGURES_OF_RUN, " ", 0);
    for (int i = 0; sums[i]; i++)
        database_run(database,
                     sql_format("UPDATE cut_run_records AS r SET %s = (SELECT coalesce(sum(calls), 0) FROM cut_figures"
                                " WHERE subject = ? AND id = ? AND run = r.id)",
                                sums[i]),
                     SQL_INT(OF_RUN), SQL_INT(i));
    static const char *const timeless[] = {"modules", "tags", "rules"};
    for (size_t i = 0; i < G_N_ELEMENTS(timeless); i++)
        database_run_script(database, sql_format("CREATE TEMP TABLE cut_%s AS SELECT * FROM main.%s"
                                                 " WHERE run_id IN (SELECT id FROM cut_run_records)",
                                                 timeless[i], timeless[i]));
}

void cut_window(Database *database, const char *runs, int64_t since_ns, int64_t until_ns, Covered *covered) {
    *covered = (Covered){0};
    choose_intervals(database, runs, since_ns, until_ns);
    find_spans(database, runs, since_ns, until_ns, covered);
    add_up_intervals(database);
    cut_logs(database, since_ns, until_ns);
    cut_waits(database);
    cut_histograms(database);
    cut_runs(database, runs);
    metrics_cut(database);
    cut_totals(database);
    find_longest_calls(database);
}

bool cut_has_table(Database *database, const char *table) {
    return database_integer(database, "SELECT 1 FROM sqlite_temp_master WHERE name = 'cut_' || ?", SQL_TEXT(table));
}
