#include "client/profctl/analysis/sum/cut.h"

#include "client/profctl/analysis/sum/cut.sql.h"
#include "client/profctl/analysis/sum/metrics.h"
#include "schema/store/figures.h"
#include "schema/store/tables.h"

/* A window takes the intervals whose middle is inside it, or else those that it lies in. */
static void choose_intervals(Database *database, const char *runs, SqlValue since, SqlValue until) {
    database_run(database, sql_create_intervals);
    const char *choose = sql_fill(sql_choose_intervals, "columns", tables_column_list("intervals"), "runs", runs);
    if (!database_run(database, sql_fill(choose, "condition", sql_middle_is_inside), since, until))
        database_run(database, sql_fill(choose, "condition", sql_overlaps), since, until);
}

static void find_spans(Database *database, Covered *covered) {
    database_run(database, sql_create_spans);
    for (sqlite3_stmt *row = database_query(database, sql_covered); database_next_row(database, row);)
        *covered = (Covered){.since_ns = sqlite3_column_int64(row, 0),
                             .until_ns = sqlite3_column_int64(row, 1),
                             .runs = sqlite3_column_int64(row, 2),
                             .longest_interval_ns = sqlite3_column_int64(row, 3),
                             .recorded_ns = sqlite3_column_int64(row, 4)};
    database_run(database, sql_count_from_start, sql_named(":start", SQL_INT(covered->since_ns)));
}

static SqlValue of_subject(Subject subject) { return sql_named(":subject", SQL_INT(subject)); }

/* `figures` are the columns that get the window's values, with spaces between. */
static void cut_rows(Database *database, const char *name, Subject subject, const char *also, const char *figures) {
    g_auto(GStrv) replaced = g_strsplit(figures, " ", 0);
    g_autoptr(GString) values = g_string_new(NULL);
    for (const StoreColumn *column = tables_find(name)->columns; column->name; column++) {
        bool is_figure = g_strv_contains((const char *const *)replaced, column->name);
        g_string_append_printf(values, ", %s",
                               sql_fill(is_figure ? sql_figure_in_window : "t.{column}", "column", column->name));
    }
    database_run(database, sql_fill(sql_cut_rows, "table", name, "values", values->str + 1, "also", also),
                 of_subject(subject));
}

#define SPLIT_TOTALS "calls total_ns self_ns wait_total_ns wait_self_ns preempted_total_ns preempted_self_ns"

static void cut_waits(Database *database) {
    cut_rows(database, "waits", OF_WAIT, sql_waits_in_logs, "");
    database_run(database, sql_set_wait_totals, of_subject(OF_WAIT));
    database_run(database, sql_cut_locks);
}

static void cut_totals(Database *database) {
    database_run(database, sql_find_named_stacks, of_subject(OF_STACK));
    cut_rows(database, "stacks", OF_STACK, sql_stacks_referred_to, SPLIT_TOTALS);
    database_run(database, sql_mark_stacks_of_metrics, of_subject(OF_STACK));
    cut_rows(database, "edges", OF_EDGE, sql_no_others, "calls total_ns");
    cut_rows(database, "threads", OF_THREAD, sql_no_others, "calls total_ns wait_total_ns preempted_total_ns");
    cut_rows(database, "commands", OF_COMMAND, sql_commands_of_threads, "");
    database_run(database, sql_set_command_totals, of_subject(OF_COMMAND));
    cut_rows(database, "functions", OF_FUNCTION, sql_functions_referred_to, SPLIT_TOTALS " inline_shift_ns");
}

static void cut_runs(Database *database, const char *runs) {
    database_run_script(database, sql_fill(sql_cut_runs, "runs", runs));
    g_auto(GStrv) sums = g_strsplit(FIGURES_OF_RUN, " ", 0);
    for (int i = 0; sums[i]; i++)
        database_run(database, sql_fill(sql_set_run_total, "column", sums[i]), of_subject(OF_RUN),
                     sql_named(":place", SQL_INT(i)));
}

void cut_window(Database *database, const char *runs, int64_t since_ns, int64_t until_ns, Covered *covered) {
    *covered = (Covered){0};
    SqlValue since = sql_named(":since", SQL_INT(since_ns)), until = sql_named(":until", SQL_INT(until_ns));
    choose_intervals(database, runs, since, until);
    find_spans(database, covered);
    covered->was_pruned = database_integer(database, sql_fill(sql_was_pruned, "runs", runs), since, until);
    database_run_script(database, sql_add_up_intervals);
    database_run(database, sql_cut_kept_calls, since, until);
    database_run(database, sql_cut_kept_waits, since, until);
    database_run(database, sql_cut_gaps);
    cut_waits(database);
    database_run(database, sql_cut_histograms, sql_named(":first_bucket", SQL_INT(OF_BUCKET)),
                 sql_named(":first_long_bucket", SQL_INT(OF_LONG_BUCKET)));
    cut_runs(database, runs);
    metrics_cut(database);
    cut_totals(database);
    database_run_script(database, sql_find_longest_calls);
}

bool cut_has_table(Database *database, const char *table) {
    return database_integer(database, sql_has_table, sql_named(":table", SQL_TEXT(table)));
}
