/* The subjects that list who calls a function, and whom it calls, by call site. */
#include "client/profctl/analysis/totals/totals.h"
#include "client/profctl/verbs/common/metric_columns.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/edges.sql.h"
#include "schema/common/name_fit.h"
#include "schema/common/units.h"

static char *format_figure(const ChosenMetric *metric, int64_t figure) {
    return metric->name ? metric_format(metric, figure) : format_duration(figure);
}

/* What the rows are parts of. */
static char *describe_named(const Question *question, const RunTotals *totals) {
    const ChosenMetric *metric = &question->metric;
    if (question->functions->len > 1 || question->filter.thread_ids || !(metric->name || question_is_timed(question)))
        return NULL;
    sqlite3_stmt *row =
        question_ask(question, sql_fill(sql_totals_of_named, "functions", totals_of_functions(totals, question),
                                        "named", question_functions(question, "function_id"), "total",
                                        totals_figure(question, "total"), "self", totals_figure(question, "self"),
                                        "total_is_estimated", totals_total_is_estimated(question), "self_is_estimated",
                                        totals_self_is_estimated(question)));
    char *text = NULL;
    while (database_next_row(question->database, row)) {
        g_autofree char *total = format_figure(metric, sqlite3_column_int64(row, 1));
        g_autofree char *self = format_figure(metric, sqlite3_column_int64(row, 2));
        g_autofree char *name = name_fit(NULL, (const char *)sqlite3_column_text(row, 0), terminal_width(stderr) / 2);
        text = g_strdup_printf("%s %s %s%s in all, and %s%s by itself", name, metric->name ? "has" : "took",
                               sqlite3_column_text(row, 3), total, sqlite3_column_text(row, 4), self);
    }
    if (text || !metric->name)
        return text;
    return g_strdup_printf("it has no %1$s; 'profctl query top functions --metric %1$s' lists those that do",
                           metric->name);
}

static bool list_edges(Question *question, bool of_callers, GError **error) {
    g_auto(RunTotals) totals = {0};
    if (!question_settle_sort(question, SORT_TOTAL, error) || !totals_open(&totals, question, TOTALS_OF_EDGES, error))
        return false;
    const TableColumn ends[] = {{"Caller", "shown_caller", CELL_FUNCTION, NULL},
                                {"Callee", "callee", CELL_FUNCTION, NULL}};
    TableColumn named = ends[of_callers];
    if (question->functions->len == 1)
        named.column = NULL;
    const ChosenMetric *metric = &question->metric;
    const char *total = totals_figure(question, "total");
    const char *source = sql_fill(sql_chosen, "rows", totals.rows, "named",
                                  question_functions(question, of_callers ? "callee_id" : "caller_id"), "functions",
                                  filter_functions(&question->filter, of_callers ? "caller_id" : "callee_id"));
    TableColumn calls = question_calls_column(question, source);
    const TableColumn columns[] = {
        {"Total", total, CELL_DURATION, "is_estimated"},
        METRIC_COLUMNS(metric, "total"),
        {"Total%", totals.whole ? "total_share" : NULL, CELL_SHARE, NULL},
        {"Per call", calls.column ? "mean_ns" : NULL, CELL_DURATION, "is_estimated"},
        metric_growth_column(metric, "total"),
        calls,
        {"Call site", metric->name && question->has_window ? NULL : "site", CELL_TEXT, NULL},
        named,
        ends[!of_callers],
        {0},
    };
    g_autofree char *described = describe_named(question, &totals);
    Listing listing = {
        .noun = "call sites",
        .columns = columns,
        .rows = sql_fill(sql_ranked, "source", source, "key", question->sort == SORT_CALLS ? "calls" : total),
        .for_table = sql_fill(sql_for_table, "total", total, "is_estimated", totals_total_is_estimated(question)),
        .source = source,
        .if_any = described,
        .if_none = described,
        .whole = totals.whole_text,
        .idle = totals.idle_text,
    };
    return question_answer(question, &listing, error);
}

bool answer_callers(Question *question, GError **error) { return list_edges(question, true, error); }

bool answer_callees(Question *question, GError **error) { return list_edges(question, false, error); }
