/* The subject that sums up the numbers that a program reported. */
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/values.sql.h"

bool answer_values(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Count", "count", CELL_NUMBER, NULL}, {"Mean", "mean", CELL_REAL, NULL},
        {"Min", "min", CELL_REAL, NULL},       {"Max", "max", CELL_REAL, NULL},
        {"Last", "last", CELL_REAL, NULL},     {"Sum", "sum", CELL_REAL, NULL},
        {"Zeros", "zeros", CELL_NUMBER, NULL}, {"Ones", "ones", CELL_NUMBER, NULL},
        {"Name", "name", CELL_TEXT, NULL},     {0},
    };
    const Listing listing = {
        .noun = "values",
        .columns = columns,
        .rows = sql_fill(sql_sorted, "values", sql_values),
        .source = sql_values,
        .if_none = "a program reports values with profshim_value(), from profshim.h",
        .has_no_totals = true,
    };
    return question_answer(question, &listing, error);
}
