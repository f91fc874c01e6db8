/* The subject that lists a metric by source line. */
#include "client/profctl/verbs/common/metric_columns.h"
#include "client/profctl/verbs/common/subjects.h"

bool answer_metric_lines(Question *question, GError **error) {
    const TableColumn columns[] = {
        METRIC_COLUMNS(&question->metric, "self"),
        {"Line", "line", CELL_NUMBER, NULL},
        {"File", "file", CELL_TEXT, NULL},
        {"Function", "function", CELL_TEXT, NULL},
        {0},
    };
    const char *source =
        sql_format("(SELECT * FROM %s WHERE %s AND %s)", metric_rows(&question->metric, METRIC_OF_LINES),
                   question_functions(question, "function_id"), filter_functions(&question->filter, "function_id"));
    Listing listing = {.noun = "lines",
                       .columns = columns,
                       .source = source,
                       .rows = sql_format("SELECT * FROM %s ORDER BY %s file, line, function LIMIT :limit", source,
                                          question->sort == SORT_SOURCE ? "" : "self_amount DESC,"),
                       .if_any =
                           question->functions ? NULL : metric_without_lines(question->database, &question->metric),
                       .if_none = question->metric.amount ? "only code that was built with -g has lines" : NULL};
    return question_answer(question, &listing, error);
}
