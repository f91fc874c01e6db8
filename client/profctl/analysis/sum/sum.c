/* For each table whose ids others refer to, a table same_TABLE leads from each old id to the new one, which is the
 * lowest of the rows that become one. */
#include "client/profctl/analysis/sum/sum.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/sum/columns.h"
#include "client/profctl/analysis/sum/cut.h"
#include "client/profctl/analysis/sum/metrics.h"
#include "client/profctl/analysis/sum/rss.h"
#include "schema/model/latency.h"
#include "schema/store/format.h"
#include "schema/store/id_ranges.h"
#include "schema/store/interval_rows.h"
#include "schema/store/parts.h"

typedef struct {
    Database *database;
    char *runs;         /* their ids, with commas between */
    const char *source; /* goes before a table's name to make that of the one to read */
} Sum;

/* $RUNS stands for the list of ids, and $FROM. for the source. */
static const char *expand(const Sum *sum, const char *sql) {
    g_autoptr(GString) text = g_string_new(sql);
    g_string_replace(text, "$RUNS", sum->runs, 0);
    g_string_replace(text, "$FROM.", sum->source, 0);
    return sql_format("%s", text->str);
}

static void run_script(const Sum *sum, const char *script) { database_run_script(sum->database, expand(sum, script)); }

static void hide_tables(const Sum *sum) {
    for (const StoreTable *table = tables_all(); table->name; table++) {
        g_autoptr(GString) definition = g_string_new(table->definition);
        g_string_replace(definition, "CREATE TABLE", "CREATE TEMP TABLE", 1);
        g_string_replace(definition, " NOT NULL", "", 0);
        g_string_replace(definition, " AUTOINCREMENT", "", 0);
        database_run_script(sum->database, definition->str);
        if (tables_column(table, "id"))
            run_script(sum, sql_format("CREATE TEMP TABLE same_%s (old INTEGER PRIMARY KEY, new, shift)", table->name));
    }
}

static void hide_views(const Sum *sum) {
    g_autoptr(GRegex) heading = g_regex_new("^CREATE VIEW", G_REGEX_MULTILINE, 0, NULL);
    for (const char *const *views = format_views; *views; views++) {
        g_autofree char *script =
            g_regex_replace_literal(heading, *views, -1, 0, "CREATE TEMP VIEW IF NOT EXISTS", 0, NULL);
        database_run_script(sum->database, script);
    }
}

/* Each further build of a module has its addresses shifted, which keeps its blocks apart. Functions that are alike in
 * one run, such as a constructor's variants, may call each other, and so stay apart too. */
static void match_functions(const Sum *sum) {
    run_script(sum, "INSERT INTO same_modules (old, new, shift) SELECT id, min(id) OVER (PARTITION BY name),"
                    " (dense_rank() OVER (PARTITION BY name ORDER BY first_of_build) - 1) << 40"
                    " FROM (SELECT id, name, min(id) OVER (PARTITION BY name, build_id) AS first_of_build"
                    "  FROM $FROM.modules WHERE run_id IN ($RUNS));"
                    "INSERT INTO same_functions (old, new, shift)"
                    " SELECT id, min(id) OVER (PARTITION BY module, name, file, twin), shift"
                    " FROM (SELECT id, m.new AS module, name, file, coalesce(shift, 0) AS shift, row_number() OVER"
                    "  (PARTITION BY run_id, m.new, name, file ORDER BY line, address) AS twin"
                    "  FROM $FROM.functions LEFT JOIN same_modules AS m ON m.old = module_id WHERE run_id IN ($RUNS))");
}

static guint hash_pair(const void *key) { return run_hash(((const uint64_t *)key)[0], ((const uint64_t *)key)[1]); }

static gboolean same_pair(const void *one, const void *other) { return memcmp(one, other, 2 * sizeof(int64_t)) == 0; }

/* A parent's id is lower than its children's. */
static void match_stacks(const Sum *sum) {
    g_autoptr(GHashTable) by_old = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(hash_pair, same_pair, g_free, NULL);
    sqlite3_stmt *row =
        database_query(sum->database, expand(sum, "SELECT id, parent_id, new FROM $FROM.stacks LEFT JOIN same_functions"
                                                  " ON old = function_id WHERE run_id IN ($RUNS) ORDER BY id"));
    while (database_next_row(sum->database, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        void *parent = g_hash_table_lookup(by_old, GSIZE_TO_POINTER(sqlite3_column_int64(row, 1)));
        int64_t stack[] = {(int64_t)GPOINTER_TO_SIZE(parent), sqlite3_column_int64(row, 2), id};
        const int64_t *first = run_find_or_copy(by_key, stack, sizeof stack);
        g_hash_table_insert(by_old, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(first[2]));
        database_run(sum->database,
                     "INSERT INTO same_stacks (old, new, shift)"
                     " VALUES (?, ?, 0)",
                     SQL_INT(id), SQL_INT(first[2]));
    }
}

static const char *value_in_sum(const StoreTable *table, const StoreColumn *column) {
    if (g_strcmp0(column->refers_to, "run_records") == 0)
        return sql_format("(0 + %d)", RUN_SUM); /* a bare number would name a column in GROUP BY */
    if (column->refers_to)
        return sql_format("coalesce((SELECT new FROM same_%s WHERE old = t.%s), 0)", column->refers_to, column->name);
    if (g_str_has_suffix(column->name, "address") && tables_column(table, "function_id"))
        return sql_format("t.%s + coalesce((SELECT shift FROM same_functions WHERE old = t.function_id), 0)",
                          column->name);
    return sql_format("t.%s", column->name);
}

/* The rows of these are matched by more than their keys, which therefore need not stay unique. */
static bool is_matched_first(const StoreTable *table) {
    return g_strv_contains((const char *const[]){"run_records", "modules", "functions", "stacks", NULL}, table->name);
}

static bool is_of_runs(const StoreTable *table) { return tables_column(table, "run_id") || is_matched_first(table); }

static void sum_table(const Sum *sum, const StoreTable *table) {
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) keys = g_string_new(NULL);
    for (const StoreColumn *column = table->columns; column->name; column++) {
        const char *value = value_in_sum(table, column);
        if (column->is_key)
            g_string_append_printf(keys, ", %s", value);
        if (!column->refers_to && column->is_key && is_matched_first(table))
            value = "NULL";
        else if (!column->refers_to && !column->is_key)
            value = columns_aggregate(table, column);
        g_string_append_printf(names, ", %s", column->name);
        g_string_append_printf(values, ", %s", value ? value : "NULL");
        g_string_replace(values, "@", sql_format("t.%s", column->name), 0);
    }
    const StoreColumn *id = tables_column(table, "id");
    const char *rows = sql_format("FROM $FROM.%s AS t WHERE t.%s IN ($RUNS)", table->name,
                                  tables_column(table, "run_id") ? "run_id" : "id");
    if (!id && !keys->len)
        return;
    if (id && !is_matched_first(table))
        run_script(sum, sql_format("INSERT INTO same_%s (old, new, shift)"
                                   " SELECT id, min(id) OVER (PARTITION BY %s), 0 %s",
                                   table->name, keys->len ? keys->str + 1 : "id", rows));
    run_script(sum, sql_format("INSERT INTO temp.%s (%s) SELECT %s %s GROUP BY %s", table->name, names->str + 1,
                               values->str + 1, rows, id ? value_in_sum(table, id) : keys->str + 1));
}

/* Each run's threads stay apart. */
static void list_threads(const Sum *sum) {
    run_script(sum, sql_format("DROP TABLE temp.threads;"
                               "CREATE TEMP TABLE threads AS SELECT * FROM $FROM.threads WHERE run_id IN ($RUNS);"
                               "UPDATE temp.threads SET run_id = %d, is_first = 0;"
                               "CREATE UNIQUE INDEX temp.threads_by_id ON threads (id)",
                               RUN_SUM));
}

/* They are worked out only if someone asks. */
static void list_shares(const Sum *sum) {
    run_script(sum, "DROP TABLE temp.shares");
#define SHARES(subject, id, self, view, same)                                              \
    " SELECT " subject " AS subject, new AS subject_id, thread_id, calls, total_ns, " self \
    " AS self_ns FROM main." view " CROSS JOIN " same " ON old = " id " WHERE run_id IN ($RUNS) "
    static const char functions[] = SHARES("0", "function_id", "self_ns", "thread_functions", "same_functions");
    static const char stacks[] = SHARES("1", "stack_id", "self_ns", "thread_stacks", "same_stacks");
    static const char edges[] = SHARES("2", "edge_id", "NULL", "thread_edges", "same_edges");
    run_script(sum, sql_format("CREATE TEMP VIEW shares AS SELECT %d AS run_id, * FROM (%s UNION ALL %s UNION ALL %s)",
                               RUN_SUM, functions, stacks, edges));
}

static void list_rules(const Sum *sum) {
    run_script(sum, sql_format("INSERT INTO temp.rules (run_id, position, action, pattern, matched)"
                               " SELECT %d, row_number() OVER (ORDER BY min(run_id), min(position)),"
                               " action, pattern, max(matched) FROM $FROM.rules WHERE run_id IN ($RUNS)"
                               " GROUP BY action, pattern",
                               RUN_SUM));
}

/* A function gets none if some of its calls were in a run that has no histograms, or has lost them to the size cap. */
static void sum_histograms(const Sum *sum) {
    if (!database_integer(sum->database, expand(sum, "SELECT EXISTS (SELECT 1 FROM $FROM.histograms)")))
        return;
    sqlite3_stmt *row = database_query(
        sum->database,
        expand(sum,
               "WITH parts AS MATERIALIZED (SELECT new, run_id, calls, buckets, long_buckets, timed_calls FROM "
               "$FROM.functions"
               " CROSS JOIN same_functions ON id = old LEFT JOIN $FROM.histograms ON function_id = old WHERE run_id IN "
               "($RUNS))"
               " SELECT new, group_concat(buckets), group_concat(long_buckets), count(buckets) > count(timed_calls)"
               " FROM parts GROUP BY new HAVING count(buckets)"
               " AND NOT max(calls > 0 AND run_id NOT IN (SELECT run_id FROM parts WHERE buckets IS NOT NULL))"));
    while (database_next_row(sum->database, row))
        latency_write_sum(sum->database, sqlite3_column_int64(row, 0), (const char *)sqlite3_column_text(row, 1),
                          (const char *)sqlite3_column_text(row, 2), sqlite3_column_int(row, 3));
}

static void remark_on_differences(const Sum *sum, guint run_count) {
    static const struct {
        const char *lack, *text;
    } differences[] = {
        {"NOT is_timed", "times, so the sum has none"},
        {"sample_event IS NULL", "samples, so the sum has none, and code without hooks is of the others alone"},
        {"NOT EXISTS (SELECT 1 FROM main.functions WHERE run_id = r.id AND calls > 0)",
         "counts of calls, so those are of the others alone"},
        {"NOT EXISTS (SELECT 1 FROM main.counted_lines WHERE run_id = r.id)",
         "counts of lines and blocks, so those are of the others alone"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++) {
        g_autoptr(GArray) lacking = g_array_new(FALSE, FALSE, sizeof(int64_t));
        sqlite3_stmt *row = database_query(
            sum->database, sql_format("SELECT id FROM main.run_records AS r WHERE id IN (%s) AND %s ORDER BY id",
                                      sum->runs, differences[i].lack));
        while (database_next_row(sum->database, row))
            g_array_append_vals(lacking, &(int64_t){sqlite3_column_int64(row, 0)}, 1);
        g_autofree char *ids = id_ranges(lacking);
        if (lacking->len && lacking->len < run_count)
            remark("run%s %s %s no %s", lacking->len > 1 ? "s" : "", ids, lacking->len > 1 ? "have" : "has",
                   differences[i].text);
    }
    if (database_integer(sum->database, sql_format("SELECT count(DISTINCT sample_event) > 1 FROM main.run_records"
                                                   " WHERE id IN (%s)",
                                                   sum->runs)))
        remark("the runs were sampled by different events, so the sum has their times but no samples");
    if (database_integer(
            sum->database,
            sql_format("SELECT max(is_default) AND NOT EXISTS (SELECT 1 FROM temp.run_metrics WHERE is_default)"
                       " FROM main.run_metrics WHERE run_id IN (%s)",
                       sum->runs)))
        remark("the runs are in different units, so the sum has only their calls; import with --clock-rate for times");
    if (database_integer(sum->database, "SELECT max(shift) FROM same_functions"
                                        " WHERE new IN (SELECT function_id FROM temp.blocks)"))
        remark("the runs are of different builds: their lines are added by number, and their blocks stay apart");
}

/* For a single run, whose rows need no matching. */
static void copy_table(const Sum *sum, const StoreTable *table) {
    g_autoptr(GString) values = g_string_new(NULL);
    for (const StoreColumn *column = table->columns; column->name; column++)
        g_string_append_printf(values, ", %s",
                               g_strcmp0(column->refers_to, "run_records") ? column->name : sql_format("%d", RUN_SUM));
    run_script(sum, sql_format("INSERT INTO temp.%s (%s) SELECT %s FROM $FROM.%s", table->name,
                               tables_column_list(table->name), values->str + 1, table->name));
    if (tables_column(table, "id"))
        run_script(sum, sql_format("INSERT INTO same_%s (old, new, shift) SELECT id, id, 0 FROM $FROM.%s", table->name,
                                   table->name));
}

static void sum_totals(const Sum *sum, bool is_window) {
    Database *database = sum->database;
    hide_tables(sum);
    run_script(sum, sql_format("INSERT INTO same_run_records (old, new, shift)"
                               " SELECT id, %d, 0 FROM $FROM.run_records WHERE id IN ($RUNS)",
                               RUN_SUM));
    static const char *const large[] = {"modules",          "functions",     "edges",        "stacks", "run_metrics",
                                        "metric_functions", "metric_stacks", "metric_edges", NULL};
    bool is_single = is_window && database_integer(database, "SELECT count(*) = 1 FROM same_run_records");
    for (const char *const *name = large; is_single && *name; name++)
        copy_table(sum, tables_find(*name));
    if (!is_single) {
        match_functions(sum);
        match_stacks(sum);
    }
    for (const StoreTable *table = tables_all(); table->name; table++)
        if (columns_are_summed(table) && is_of_runs(table) && (!is_window || cut_has_table(database, table->name)) &&
            !(is_single && g_strv_contains(large, table->name)))
            sum_table(sum, table);
    list_threads(sum);
    list_rules(sum);
    run_script(sum, "DELETE FROM temp.tags WHERE value IS NULL OR (SELECT count(*) FROM same_run_records) >"
                    " (SELECT count(*) FROM $FROM.tags AS t WHERE t.run_id IN ($RUNS) AND t.name = tags.name)");
    sum_histograms(sum);
    metrics_settle_sum(database, sum->source, sum->runs);
}

bool sum_runs(Database *database, const GArray *runs, GError **error) {
    g_autofree char *ids = lookup_id_list(runs);
    const Sum sum = {database, ids, "main."};
    database_run_script(database, "SAVEPOINT summing");
    sum_totals(&sum, false);
    list_shares(&sum);
    sum_rss_of_runs(database, ids);
    if (database_integer(database, "SELECT sample_event IS NULL FROM temp.run_records"))
        run_script(&sum, "DELETE FROM temp.samples; DELETE FROM temp.sampled_lines;"
                         "UPDATE temp.metric_functions SET total_samples = 0, self_samples = 0");
    g_autofree char *name = id_ranges(runs);
    database_run(database, "UPDATE temp.run_records SET label = 'the sum of runs ' || ?", SQL_TEXT(name));
    hide_views(&sum);
    remark_on_differences(&sum, runs->len);
    database_run_script(database, "RELEASE summing");
    return database_check(database, error);
}

/* In `sql`, <TABLE: ID> stands for the id in the sum. */
static const char *with_new_ids(const char *sql) {
    g_autoptr(GRegex) id = g_regex_new("<(\\w+): ([^>]+)>", 0, 0, NULL);
    g_autofree char *text = g_regex_replace(id, sql, -1, 0, "(SELECT new FROM same_\\1 WHERE old = \\2)", 0, NULL);
    return sql_format("%s", text);
}

/* These keep their ids, but get the sum's functions, stacks and times. */
static void list_logs(const Sum *sum) {
    static const struct {
        const char *table, *changes;
    } logs[] = {
        {"kept_calls", "function_id = <functions: function_id>, stack_id = <stacks: stack_id>,"
                       " parts = iif(parts IS NULL, NULL, (SELECT json_group_array(json_set(value,"
                       "  '$[1]', <stacks: json_extract(value, '$[1]')>)) FROM json_each(parts))),"
                       " waits = iif(waits IS NULL, NULL, (SELECT json_group_array(json_set(value,"
                       "  '$[1]', <waits: json_extract(value, '$[1]')>,"
                       "  '$[4]', json_extract(value, '$[4]') + offset_ns,"
                       "  '$[5]', <stacks: json_extract(value, '$[5]')>)) FROM json_each(waits)))"},
        {"kept_waits", "lock_id = <locks: lock_id>, wait_id = <waits: wait_id>"},
        {"intervals", "end_ns = end_ns + offset_ns"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        const char *table = logs[i].table;
        run_script(sum,
                   sql_format("UPDATE cut_%s SET run_id = %d, start_ns = start_ns + offset_ns, %s FROM cut_spans"
                              " WHERE run = run_id; INSERT INTO temp.%s (%s) SELECT * FROM cut_%s",
                              table, RUN_SUM, with_new_ids(logs[i].changes), table, tables_column_list(table), table));
    }
    interval_rows_speed_up(sum->database, with_new_ids("CASE d.subject WHEN 1 THEN <functions: d.subject_id>"
                                                       " WHEN 2 THEN <stacks: d.subject_id>"
                                                       " WHEN 3 THEN <edges: d.subject_id> ELSE d.subject_id END"));
}

bool sum_window(Database *database, const GArray *runs, int64_t since_ns, int64_t until_ns, Covered *covered,
                GError **error) {
    g_autofree char *ids = lookup_id_list(runs);
    const Sum sum = {database, ids, "cut_"};
    database_run_script(database, "SAVEPOINT summing");
    cut_window(database, ids, since_ns, until_ns, covered);
    sum_totals(&sum, true);
    list_logs(&sum);
    sum_rss_of_window(database);
    database_run(database, "UPDATE temp.run_records SET started_at_ns = ?1, duration_ns = ?2 - ?1",
                 SQL_INT(covered->since_ns), SQL_INT(covered->until_ns));
    hide_views(&sum);
    database_run_script(database, "RELEASE summing");
    return database_check(database, error);
}

bool sum_leaves_out(Database *database, const char *table) {
    return cut_has_table(database, "run_records") && !cut_has_table(database, table);
}
