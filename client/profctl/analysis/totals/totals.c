#include "client/profctl/analysis/totals/totals.h"

#include "client/profctl/analysis/idle/idle.h"
#include "client/profctl/analysis/totals/idle_parts.h"
#include "client/profctl/analysis/totals/totals.sql.h"
#include "schema/common/units.h"

static const struct {
    const char *view, *of_threads, *id;
    MetricRows of_metric;
} kinds[] = {
    [TOTALS_OF_FUNCTIONS] = {"function_stats", sql_functions_of_threads, "function_id", METRIC_OF_FUNCTIONS},
    [TOTALS_OF_STACKS] = {"stack_stats", sql_stacks_of_threads, "stack_id", METRIC_OF_STACKS},
    [TOTALS_OF_EDGES] = {"call_edges", sql_edges_of_threads, "edge_id", METRIC_OF_EDGES},
};

static const char *chosen_threads(const Question *question) { return filter_threads(&question->filter, "thread_id"); }

static bool check_threads_are_stored(const Question *question, GError **error) {
    const char *option = question->filter.thread ? "--thread" : "-p";
    if (question->metric.name)
        return fail_usage(error, "%s is not stored by thread or process; drop either %s or --metric",
                          question->metric.name, option);
    if (question->has_window)
        return fail_usage(error,
                          "a thread's functions are not stored by time; drop either %s or the time window, "
                          "or ask for 'threads' or 'slow'",
                          option);
    if (time_needs_samples(question->time) || question->splits_inlined)
        return fail_usage(error, "a thread's functions have plain work and wall time only; drop either %s or %s",
                          option, question->splits_inlined ? "--inlined" : "--time");
    return true;
}

static bool check_is_stored(const Question *question, TotalsKind kind, GError **error) {
    const ChosenMetric *metric = &question->metric;
    if (kind == TOTALS_OF_EDGES && time_needs_samples(question->time))
        return fail_usage(error,
                          "a call site has work and wall time only; 'profctl query tree FUNCTION' has the others");
    if (kind == TOTALS_OF_MODULES && metric->name && !metric->adds_up)
        return fail(error, "each function's %s is of another process, so they do not add up; ask for 'top functions'",
                    metric->name);
    return (kind == TOTALS_OF_FUNCTIONS || kind == TOTALS_OF_MODULES ||
            metric_check_stacks(question->database, metric, error)) &&
           (kind == TOTALS_OF_THREADS || !question->filter.thread_ids || check_threads_are_stored(question, error));
}

static void keep_figures_of_threads(StackTree *tree, const Question *question) {
    for (guint i = 1; i < tree->stacks->len; i++) {
        TreeStack *stack = tree->stacks->pdata[i];
        stack->calls = MIN(stack->calls, 0); /* unknown stays so */
        stack->total = (TreeTime){.idle = stack->total.idle};
        stack->self = (TreeTime){.idle = stack->self.idle};
    }
    sqlite3_stmt *row = question_ask(question, sql_fill(sql_tree_of_threads, "threads", chosen_threads(question)));
    while (database_next_row(question->database, row)) {
        TreeStack *stack = stack_tree_find(tree, sqlite3_column_int64(row, 0));
        if (!stack)
            continue;
        stack->calls = stack->calls == TREE_UNKNOWN ? TREE_UNKNOWN : sqlite3_column_int64(row, 1);
        stack->total.wall = sqlite3_column_int64(row, 2);
        stack->self.wall = sqlite3_column_int64(row, 3);
    }
}

static StackTree *read_marked_tree(const Question *question, TotalsKind kind) {
    Database *database = question->database;
    StackTree *tree = (kind == TOTALS_OF_TREE ? stack_tree_read : stack_tree_read_blocked)(database, question->run);
    idle_mark(tree, database, question->run);
    idle_fill_tables(tree, database);
    if (question->filter.thread_ids || kind == TOTALS_OF_THREADS) {
        idle_divide_among_threads(question);
        idle_keep_chosen_threads(tree, question);
    }
    if (question->filter.thread_ids && kind == TOTALS_OF_TREE)
        keep_figures_of_threads(tree, question);
    return tree;
}

static const char *noun_of_whole(const Question *question) {
    if (question_count(question, sql_is_imported))
        return "time"; /* its note says of which kind, if the file did */
    return time_kind_noun(question_is_sampled(question) ? question->time : TIME_WALL);
}

static void find_whole_time(RunTotals *totals, const Question *question) {
    const char *sql =
        question->filter.thread_ids ? sql_fill(sql_whole_of_threads, "threads", chosen_threads(question)) : sql_whole;
    int64_t idle_ns = stack_tree_root(totals->tree)->total.idle;
    bool is_estimated = false;
    for (sqlite3_stmt *row = question_ask(question, sql); database_next_row(question->database, row);) {
        TreeTime all = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
                        idle_ns};
        totals->whole = time_of(all, question->time);
        is_estimated = sqlite3_column_int(row, 3) || totals->whole != all.wall;
    }
    g_autofree char *whole = format_duration(totals->whole);
    g_autofree char *idle = question->time == TIME_WORK ? idle_describe(totals->tree) : NULL;
    totals->idle_text = g_intern_string(idle);
    if (totals->whole)
        totals->whole_text =
            sql_format("%s%s of %s%s", is_estimated ? "~" : "", whole, noun_of_whole(question),
                       question_count(question, sql_fill(sql_has_several_threads, "threads", chosen_threads(question)))
                           ? ", summed over threads"
                           : "");
}

static void find_whole_amount(RunTotals *totals, const ChosenMetric *metric) {
    totals->whole = metric->adds_up ? metric->amount : 0;
    g_autofree char *whole = metric_format(metric, totals->whole);
    if (totals->whole)
        totals->whole_text = metric->is_default
                                 ? sql_format("%s %s", whole, metric_is_bytes(metric) ? "in all" : metric->unit)
                                 : "all of it";
}

const char *totals_figure(const Question *question, const char *part) {
    if (question->metric.name)
        return sql_format("%s_amount", part);
    if (g_str_equal(part, "total"))
        return time_total_column(question->time);
    return question->splits_inlined && question->time == TIME_WALL ? "source_self_ns"
                                                                   : time_self_column(question->time);
}

static const char *share_of(const RunTotals *totals, const Question *question, const char *part) {
    return sql_fill(sql_share, "figure", totals_figure(question, part), "whole", sql_format("%ld", totals->whole),
                    "part", part);
}

bool totals_lists_all(const Question *question) {
    return question->metric.name || question->time == TIME_WALL || question->wants_idle_rows ||
           question->sort == SORT_CALLS;
}

static const char *is_listed(const Question *question, const char *part) {
    if (totals_lists_all(question))
        return "1";
    return question->time == TIME_WORK ? sql_fill(sql_has_work, "part", part)
                                       : sql_format("%s > 0", totals_figure(question, part));
}

static const char *with_share(const RunTotals *totals, const Question *question, const char *rows, const char *part) {
    return sql_fill(sql_with_shares, "rows", rows, "shares", share_of(totals, question, part), "is_listed",
                    is_listed(question, part));
}

static const char *with_both_shares(const RunTotals *totals, const Question *question, const char *rows,
                                    const char *is_listed) {
    const char *shares = sql_format("%s, %s", share_of(totals, question, "total"), share_of(totals, question, "self"));
    return sql_fill(sql_with_shares, "rows", rows, "shares", shares, "is_listed", is_listed);
}

static const char *with_idle(const Question *question, const char *sql, const char *rows, const char *idle,
                             const char *id) {
    return sql_fill(sql, "rows", rows, "idle", idle, "id", id, "none", question_is_sampled(question) ? "0" : "NULL",
                    "self", question->splits_inlined ? "source_self_ns" : "self_ns");
}

/* Of functions, stacks or edges, as yet without shares. */
static const char *rows_of(const RunTotals *totals, const Question *question, TotalsKind kind) {
    if (question->metric.name)
        return metric_rows(&question->metric, kinds[kind].of_metric);
    const char *rows =
        question->filter.thread_ids
            ? sql_fill(kinds[kind].of_threads, "threads", chosen_threads(question), "unsplit", sql_unsplit)
            : sql_fill(sql_whole_view, "view", kinds[kind].view, "condition",
                       question->has_window && kind == TOTALS_OF_STACKS ? sql_has_figures : "1");
    if (kind == TOTALS_OF_EDGES)
        return with_idle(question, sql_with_idle_total, rows, idle_of_edges(totals->tree, question, rows), "edge_id");
    const char *idle = kind == TOTALS_OF_STACKS ? "idle_stacks" : idle_of_functions(question);
    return with_idle(question, sql_with_idle_time, rows, idle, kinds[kind].id);
}

static const char *rows_of_modules(const RunTotals *totals, const Question *question) {
    const ChosenMetric *metric = &question->metric;
    return sql_fill(metric->name ? sql_modules_of_metric : sql_modules, "rows",
                    rows_of(totals, question, TOTALS_OF_FUNCTIONS), "functions",
                    filter_functions(&question->filter, "function_id"), "is_default", metric->is_default ? "1" : "0",
                    "growth", metric->growth_id ? ", sum(self_growth) AS self_growth" : "", "or_grew",
                    metric->growth_id ? "OR self_growth" : "");
}

bool totals_open(RunTotals *totals, const Question *question, TotalsKind kind, GError **error) {
    *totals = (RunTotals){0};
    if (!check_is_stored(question, kind, error))
        return false;
    if (question->metric.name) {
        find_whole_amount(totals, &question->metric);
        if (kind == TOTALS_OF_TREE)
            totals->tree = stack_tree_read_metric(question->database, question->run, &question->metric);
    } else {
        totals->tree = read_marked_tree(question, kind);
        if (question_is_timed(question))
            find_whole_time(totals, question);
    }
    if (kind == TOTALS_OF_MODULES)
        totals->rows = with_share(totals, question, rows_of_modules(totals, question), "self");
    else if (kind == TOTALS_OF_EDGES)
        totals->rows = with_share(totals, question, rows_of(totals, question, kind), "total");
    else if (kind == TOTALS_OF_FUNCTIONS || kind == TOTALS_OF_STACKS)
        totals->rows =
            with_both_shares(totals, question, rows_of(totals, question, kind), is_listed(question, "total"));
    return database_check(question->database, error);
}

void totals_clear(RunTotals *totals) { stack_tree_free(totals->tree); }

const char *totals_of_functions(const RunTotals *totals, const Question *question) {
    return with_both_shares(totals, question, rows_of(totals, question, TOTALS_OF_FUNCTIONS), "1");
}

const char *totals_of_threads(const RunTotals *totals, const Question *question, const char *threads) {
    const char *rows = with_idle(question, sql_with_idle_total, threads, idle_of_threads(question), "thread_id");
    return with_share(totals, question, rows, "total");
}

const char *totals_total_is_estimated(const Question *question) {
    if (question->metric.name)
        return "total_error > 0";
    return question->time == TIME_WORK   ? "(estimated OR total_ns IS NOT work_total_ns)"
           : question->time == TIME_WALL ? "estimated"
                                         : "1";
}

const char *totals_self_is_estimated(const Question *question) {
    if (question->metric.name)
        return "self_error > 0";
    return question->time == TIME_WORK   ? "(self_estimated OR coalesce(idle_self_ns, 0))"
           : question->time == TIME_WALL ? "self_estimated"
                                         : "1";
}
