#include "client/profctl/analysis/sum/sum.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/run_choice.h"
#include "client/profctl/analysis/sum/columns.h"
#include "client/profctl/analysis/sum/cut.h"
#include "client/profctl/analysis/sum/differences.h"
#include "client/profctl/analysis/sum/rss.h"
#include "client/profctl/analysis/sum/sum.sql.h"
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

/* Fills in the pieces that all of sum.sql shares. */
static const char *for_sum(const Sum *sum, const char *sql) {
    return sql_fill(sql, "runs", sum->runs, "source", sum->source, "sum_id", sql_format("%d", RUN_SUM));
}

static void run_script(const Sum *sum, const char *script) { database_run_script(sum->database, for_sum(sum, script)); }

static void hide_tables(const Sum *sum) {
    for (const StoreTable *table = tables_all(); table->name; table++) {
        g_autoptr(GString) definition = g_string_new(table->definition);
        g_string_replace(definition, "CREATE TABLE", "CREATE TEMP TABLE", 1);
        g_string_replace(definition, " NOT NULL", "", 0);
        g_string_replace(definition, " AUTOINCREMENT", "", 0);
        database_run_script(sum->database, definition->str);
        if (tables_column(table, "id"))
            run_script(sum, sql_fill(sql_create_id_map, "table", table->name));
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

static guint hash_pair(const void *key) { return run_hash(((const uint64_t *)key)[0], ((const uint64_t *)key)[1]); }

static gboolean same_pair(const void *one, const void *other) { return memcmp(one, other, 2 * sizeof(int64_t)) == 0; }

static void match_stacks(const Sum *sum) {
    g_autoptr(GHashTable) by_old = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(hash_pair, same_pair, g_free, NULL);
    sqlite3_stmt *row = database_query(sum->database, for_sum(sum, sql_stacks_to_match));
    while (database_next_row(sum->database, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        void *parent = g_hash_table_lookup(by_old, GSIZE_TO_POINTER(sqlite3_column_int64(row, 1)));
        int64_t stack[] = {(int64_t)GPOINTER_TO_SIZE(parent), sqlite3_column_int64(row, 2), id};
        const int64_t *first = run_find_or_copy(by_key, stack, sizeof stack);
        g_hash_table_insert(by_old, GSIZE_TO_POINTER(id), GSIZE_TO_POINTER(first[2]));
        database_run(sum->database, sql_match_stack, sql_named(":old", SQL_INT(id)),
                     sql_named(":new", SQL_INT(first[2])));
    }
}

static const char *value_in_sum(const StoreTable *table, const StoreColumn *column) {
    if (g_strcmp0(column->refers_to, "run_records") == 0)
        return sql_new_run_id;
    if (column->refers_to)
        return sql_fill(sql_new_id, "table", column->refers_to, "column", column->name);
    if (g_str_has_suffix(column->name, "address") && tables_column(table, "function_id"))
        return sql_fill(sql_new_address, "column", column->name);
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
    }
    const StoreColumn *id = tables_column(table, "id");
    const char *run_column = tables_column(table, "run_id") ? "run_id" : "id";
    if (!id && !keys->len)
        return;
    if (id && !is_matched_first(table))
        run_script(sum, sql_fill(sql_match_rows, "table", table->name, "run_column", run_column, "keys",
                                 keys->len ? keys->str + 1 : "id"));
    run_script(sum, sql_fill(sql_sum_rows, "table", table->name, "run_column", run_column, "columns", names->str + 1,
                             "values", values->str + 1, "keys", id ? value_in_sum(table, id) : keys->str + 1));
}

static void sum_histograms(const Sum *sum) {
    if (!database_integer(sum->database, for_sum(sum, sql_has_histograms)))
        return;
    sqlite3_stmt *row = database_query(sum->database, for_sum(sum, sql_histograms));
    while (database_next_row(sum->database, row))
        latency_write_sum(sum->database, sqlite3_column_int64(row, 0), (const char *)sqlite3_column_text(row, 1),
                          (const char *)sqlite3_column_text(row, 2), sqlite3_column_int(row, 3));
}

/* For a single run, whose rows need no matching. */
static void copy_table(const Sum *sum, const StoreTable *table) {
    g_autoptr(GString) values = g_string_new(NULL);
    for (const StoreColumn *column = table->columns; column->name; column++)
        g_string_append_printf(values, ", %s",
                               g_strcmp0(column->refers_to, "run_records") ? column->name : sql_format("%d", RUN_SUM));
    run_script(sum, sql_fill(sql_copy_rows, "table", table->name, "columns", tables_column_list(table->name), "values",
                             values->str + 1));
    if (tables_column(table, "id"))
        run_script(sum, sql_fill(sql_keep_ids, "table", table->name));
}

static void sum_totals(const Sum *sum, bool is_window) {
    Database *database = sum->database;
    hide_tables(sum);
    run_script(sum, sql_match_runs);
    static const char *const large[] = {"modules",          "functions",     "edges",        "stacks", "run_metrics",
                                        "metric_functions", "metric_stacks", "metric_edges", NULL};
    bool is_single = is_window && database_integer(database, sql_has_one_run);
    for (const char *const *name = large; is_single && *name; name++)
        copy_table(sum, tables_find(*name));
    if (!is_single) {
        run_script(sum, sql_match_functions);
        match_stacks(sum);
    }
    for (const StoreTable *table = tables_all(); table->name; table++)
        if (columns_are_summed(table) && is_of_runs(table) && (!is_window || cut_has_table(database, table->name)) &&
            !(is_single && g_strv_contains(large, table->name)))
            sum_table(sum, table);
    run_script(sum, sql_list_threads);
    run_script(sum, sql_list_rules);
    run_script(sum, sql_drop_unshared_tags);
    sum_histograms(sum);
    differences_tell_of_metrics(database, sum->runs, sum->source);
    run_script(sum, sql_drop_unshared_metrics);
}

bool sum_runs(Database *database, const GArray *runs, GError **error) {
    g_autofree char *ids = lookup_id_list(runs);
    const Sum sum = {database, ids, "main."};
    database_run_script(database, "SAVEPOINT summing");
    sum_totals(&sum, false);
    run_script(&sum, sql_list_shares);
    sum_rss_of_runs(database, ids);
    if (database_integer(database, sql_lacks_sample_event))
        run_script(&sum, sql_drop_samples);
    g_autofree char *name = id_ranges(runs);
    database_run(database, sql_label_sum, sql_named(":ids", SQL_TEXT(name)));
    hide_views(&sum);
    differences_tell_of_runs(database, ids, runs->len);
    database_run_script(database, "RELEASE summing");
    return database_check(database, error);
}

static void list_logs(const Sum *sum) {
    run_script(sum, sql_renumber_logs);
    static const char *const logs[] = {"kept_calls", "kept_waits", "intervals", NULL};
    for (const char *const *log = logs; *log; log++)
        run_script(sum, sql_fill(sql_copy_rows, "table", *log, "columns", tables_column_list(*log), "values", "*"));
    interval_rows_speed_up(sum->database, sql_new_subject_id);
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
    database_run(database, sql_set_times, sql_named(":since", SQL_INT(covered->since_ns)),
                 sql_named(":until", SQL_INT(covered->until_ns)));
    hide_views(&sum);
    database_run_script(database, "RELEASE summing");
    return database_check(database, error);
}

bool sum_leaves_out(Database *database, const char *table) {
    return cut_has_table(database, "run_records") && !cut_has_table(database, table);
}
