/* The subject that lists a metric by source line. */
#include "client/profctl/verbs/common/metric_columns.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/metric_lines.sql.h"

bool answer_metric_lines(Question *question, GError **error) {
    const TableColumn columns[] = {
        METRIC_COLUMNS(&question->metric, "self"),
        {"Line", "line", CELL_NUMBER, NULL},
        {"File", "title", CELL_TEXT, NULL},
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    const ChosenMetric *metric = &question->metric;
    const char *source = sql_fill(sql_chosen, "lines", metric_rows(metric, METRIC_OF_LINES), "functions",
                                  metric_rows(metric, METRIC_OF_FUNCTIONS), "adds_up", metric->adds_up ? "1" : "0",
                                  "title", question->format == FORMAT_TABLE ? sql_title_column : "", "named",
                                  question_functions(question, "function_id"), "filtered",
                                  filter_functions(&question->filter, "function_id"));
    Listing listing = {
        .noun = "lines",
        .columns = columns,
        .source = source,
        .rows = sql_fill(sql_rows, "source", source, "rank", question->sort == SORT_SOURCE ? "" : "self_amount DESC,"),
        .if_none = question->metric.amount ? "only code that was built with -g has lines" : NULL};
    return question_answer(question, &listing, error);
}
