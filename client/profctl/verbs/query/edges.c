/* The subjects that list who calls a function, and whom it calls, by call site. */
#include "client/profctl/verbs/common/metric_columns.h"
#include "client/profctl/verbs/common/share.h"
#include "client/profctl/verbs/common/subjects.h"
#include "schema/common/units.h"

/* rtrim() takes off all that is not a slash, which leaves the folder. */
#define FOR_PEOPLE                                                                                          \
    ", substr(file, length(rtrim(file, replace(file, '/', ''))) + 1) || coalesce(':' || line, '') AS site," \
    " coalesce(caller, '[no caller]') AS caller_or_none"
#define MEAN ", total_ns / calls AS mean_ns"

static char *describe_amounts(const Question *question) {
    const ChosenMetric *metric = &question->metric;
    sqlite3_stmt *row = question_ask(
        question, sql_format("SELECT function, total_amount, self_amount, iif(total_error, '~', ''),"
                             " iif(self_error, '~', '') FROM %s WHERE %s",
                             metric_rows(metric, METRIC_OF_FUNCTIONS), question_functions(question, "function_id")));
    char *text = NULL;
    while (database_next_row(question->database, row)) {
        g_autofree char *total = metric_format(metric, sqlite3_column_int64(row, 1));
        g_autofree char *self = metric_format(metric, sqlite3_column_int64(row, 2));
        text = g_strdup_printf("%s has %s%s in all, and %s%s by itself", sqlite3_column_text(row, 0),
                               sqlite3_column_text(row, 3), total, sqlite3_column_text(row, 4), self);
    }
    return text ? text
                : g_strdup_printf("it has no %1$s; 'profctl query top functions --metric %1$s' lists those that do",
                                  metric->name);
}

/* What the rows are parts of. */
static char *describe_totals(const Question *question) {
    if (question->functions->len > 1 || !share_is_whole(question))
        return NULL;
    if (question->metric.name)
        return describe_amounts(question);
    if (!question_is_timed(question))
        return NULL;
    sqlite3_stmt *row = question_ask(
        question, sql_format("SELECT function, total_ns, self_ns, iif(estimated, '~', ''), iif(self_estimated, '~', '')"
                             " FROM function_stats WHERE %s",
                             question_functions(question, "function_id")));
    char *text = NULL;
    while (database_next_row(question->database, row)) {
        g_autofree char *total = format_duration(sqlite3_column_int64(row, 1));
        g_autofree char *self = format_duration(sqlite3_column_int64(row, 2));
        text = g_strdup_printf("%s took %s%s in all, and %s%s by itself", sqlite3_column_text(row, 0),
                               sqlite3_column_text(row, 3), total, sqlite3_column_text(row, 4), self);
    }
    return text;
}

static bool list_edges(Question *question, bool of_callers, GError **error) {
    const char *share =
        question_settle_sort(question, SORT_TOTAL, error) ? share_table(question, SHARE_OF_EDGES, error) : NULL;
    if (!share)
        return false;
    const TableColumn ends[] = {{"Caller", "caller_or_none", CELL_TEXT, NULL}, {"Callee", "callee", CELL_TEXT, NULL}};
    TableColumn named = ends[of_callers];
    if (question->functions->len == 1)
        named.column = NULL;
    const ChosenMetric *metric = &question->metric;
    const TableColumn columns[] = {
        {"Total", "total_ns", CELL_DURATION, "estimated"},
        {"Per call", "mean_ns", CELL_DURATION, "estimated"},
        METRIC_COLUMNS(metric, "total"),
        metric_growth_column(metric, "total"),
        metric_calls_column(metric),
        {"Call site", metric->name && question->has_window ? NULL : "site", CELL_TEXT, NULL},
        named,
        ends[!of_callers],
        {0},
    };
    const char *source = sql_format("(SELECT * FROM %s WHERE %s AND %s)", share,
                                    question_functions(question, of_callers ? "callee_id" : "caller_id"),
                                    filter_functions(&question->filter, of_callers ? "caller_id" : "callee_id"));
    g_autofree char *totals = describe_totals(question);
    Listing listing = {
        .noun = "call sites",
        .columns = columns,
        .rows = sql_format("SELECT *%s FROM %s ORDER BY %s DESC, calls DESC, caller, callee, file, line LIMIT :limit",
                           question->format != FORMAT_TABLE ? ""
                           : metric->name                   ? FOR_PEOPLE
                                                            : FOR_PEOPLE MEAN,
                           source,
                           question->sort == SORT_CALLS ? "calls"
                           : metric->name               ? "total_amount"
                                                        : "total_ns"),
        .source = source,
        .if_any = totals,
        .if_none = totals,
    };
    return question_answer(question, &listing, error);
}

bool answer_callers(Question *question, GError **error) { return list_edges(question, true, error); }

bool answer_callees(Question *question, GError **error) { return list_edges(question, false, error); }
