#include "client/profctl/analysis/totals/groups.h"

#include "client/profctl/analysis/totals/groups.sql.h"
#include "client/profctl/analysis/totals/idle_parts.h"
#include "schema/common/units.h"

#include <string.h>

static const struct {
    const char *view, *of_metrics, *by_thread, *id, *same, *columns;
} kinds[] = {
    [TOTALS_OF_FUNCTIONS] = {"function_stats", "function_metrics", "thread_functions", "function_id", "same_functions",
                             "function_id, function, module, file, line"},
    [TOTALS_OF_STACKS] = {"stack_stats", "stack_metrics", "thread_stacks", "stack_id", "same_stacks",
                          "stack_id, stack"},
};

static bool is_by_metric(const Question *question) { return question->metric.name && question->sort != SORT_CALLS; }

static bool is_by_time(const Question *question) { return !question->metric.name && question->sort != SORT_CALLS; }

/* Returns whether a run has several ranks, in which case the members are threads. */
static bool find_members(const Question *question) {
    Database *database = question->database;
    database_run_script(database, sql_make_members);
    database_run(database, sql_fill(sql_add_runs, "runs", question->run == RUN_SUM ? sql_summed_runs : ":run"),
                 sql_named(":run", SQL_INT(question->run)), sql_named(":by", SQL_TEXT(question->by)));
    if (!g_str_equal(question->by, "rank") || !question_count(question, sql_has_ranks_within_runs))
        return false;
    database_run_script(database, sql_replace_runs_by_threads);
    return true;
}

static const char *id_in_sum(const Question *question, TotalsKind kind) {
    return question->run == RUN_SUM ? sql_fill(sql_summed_id, "same", kinds[kind].same, "id", kinds[kind].id)
                                    : sql_format("v.%s", kinds[kind].id);
}

static void add_up(const Question *question, TotalsKind kind, const char *figure, bool is_by_thread) {
    bool is_metric = is_by_metric(question);
    const char *view = is_by_thread ? kinds[kind].by_thread : is_metric ? kinds[kind].of_metrics : kinds[kind].view;
    database_run_script(question->database, sql_make_groups);
    database_run(question->database,
                 sql_fill(sql_add_parts, "id", id_in_sum(question, kind), "view", view, "figure", figure, "add",
                          is_metric && question->metric.rule == METRIC_PEAK ? "max" : "sum", "member",
                          is_by_thread ? "thread_id" : "run_id", "runs", question_text(question, sql_member_runs) ?: "",
                          "condition", is_metric ? "metric = :metric" : "1"),
                 sql_named(":metric", SQL_TEXT(question->metric.name)));
}

/* A stack that is idle in the sum is so in each group. */
static void add_up_work(const Question *question, StackTree *marked, TotalsKind kind, bool is_by_thread) {
    Database *database = question->database;
    const char *column = question->sort == SORT_TOTAL ? "total_ns" : "self_ns";
    add_up(question, kind, question->splits_inlined && question->sort != SORT_TOTAL ? "source_self_ns" : column,
           is_by_thread);
    if (!stack_tree_root(marked)->total.idle)
        return;
    if (is_by_thread)
        idle_divide_among_threads(question);
    database_run_script(database,
                        is_by_thread ? sql_make_idle_of_threads
                                     : sql_fill(sql_make_idle_of_runs, "stack", id_in_sum(question, TOTALS_OF_STACKS)));
    const char *take_out = sql_fill(sql_take_idle_out, "column", column, "idle",
                                    kind == TOTALS_OF_STACKS ? "idle_stacks" : idle_of_functions(question));
    for (sqlite3_stmt *group = question_ask(question, sql_names); database_next_row(database, group);) {
        SqlValue name = sql_named(":name", SQL_TEXT(sql_lasting_text(group, 0)));
        idle_keep_part(marked, database, database_query(database, sql_idle_of_group, name));
        database_run(database, take_out, name);
    }
    idle_keep_part(marked, database, question_ask(question, sql_idle_of_all));
}

static const char *describe(const Question *question, bool is_by_thread) {
    const char *figure = question->sort == SORT_CALLS
                             ? "calls"
                             : sql_format("%s %s", question->sort == SORT_TOTAL ? "total" : "self",
                                          question->metric.name ? question->metric.name : "time");
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t groups = question_count(question, sql_count_groups), outside = question_count(question, sql_count_outside);
    g_string_printf(text, "%s by %s, of which there %s %ld; the ratio is the most over the mean", figure, question->by,
                    groups == 1 ? "is" : "are", groups);
    if (outside)
        g_string_append_printf(text, "; left out, for having no %s: %ld %s%s", question->by, outside,
                               is_by_thread ? "thread" : "run", plural(outside));
    if (question->metric.rule != METRIC_PEAK && question_count(question, sql_is_uneven))
        g_string_append_printf(text, "; each figure is a sum, and not every %s has as many runs", question->by);
    return g_intern_string(text->str);
}

static const char *is_estimated(const Question *question) {
    return question->sort == SORT_CALLS   ? "0"
           : question->sort == SORT_TOTAL ? totals_total_is_estimated(question)
                                          : totals_self_is_estimated(question);
}

bool groups_compare(Groups *groups, const Question *question, RunTotals *totals, TotalsKind kind, const char *figure,
                    GError **error) {
    if (question->has_window || question->filter.thread || question->filter.pid)
        return fail_usage(error, "--by compares whole runs or ranks; drop --since, --until, --thread and -p");
    bool is_by_thread = find_members(question), is_of_calls = question->sort == SORT_CALLS;
    if (is_by_thread && (time_needs_samples(question->time) || question->splits_inlined || is_by_metric(question)))
        return fail_usage(error, "the ranks of one run have plain work and wall time only;"
                                 " drop --time, --metric and --inlined, or record with 'mpirun profctl record'");
    if (!question_count(question, sql_count_inside))
        return database_check(question->database, error) &&
               fail(error,
                    "%s has no %s; 'profctl query runs' lists hosts and tags, and 'profctl record --tag' gives them",
                    run_name(question->database, question->run), question->by);
    if (is_by_time(question) && question->time == TIME_WORK)
        add_up_work(question, totals->tree, kind, is_by_thread);
    else
        add_up(question, kind, figure, is_by_thread);
    bool is_whole_number = is_by_time(question) || (is_by_metric(question) && metric_is_bytes(&question->metric));
    const char *rows = is_of_calls ? kinds[kind].view : totals->rows;
    groups->unit = is_of_calls ? "calls" : strrchr(figure, '_') + 1;
    groups->source = sql_fill(sql_spreads, "totals", rows, "id", kinds[kind].id, "figure", figure, "functions",
                              filter_functions(&question->filter, "function_id"));
    groups->rows = sql_fill(sql_rows, "columns", kinds[kind].columns, "unit", groups->unit, "mean",
                            is_whole_number ? "CAST(round(mean) AS INTEGER)" : "mean", "estimated",
                            is_estimated(question), "spreads", groups->source, "totals", rows, "id", kinds[kind].id);
    groups->remark = describe(question, is_by_thread);
    return database_check(question->database, error);
}
