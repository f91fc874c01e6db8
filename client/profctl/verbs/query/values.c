/* The subject that sums up the numbers that a program reported. */
#include "client/profctl/verbs/common/subjects.h"

#define VALUES \
    "(SELECT * FROM value_stats WHERE run_id = :run AND (:match IS NULL OR name = :match OR name GLOB :match))"

bool answer_values(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Count", "count", CELL_NUMBER, NULL}, {"Mean", "mean", CELL_REAL, NULL},
        {"Min", "min", CELL_REAL, NULL},       {"Max", "max", CELL_REAL, NULL},
        {"Last", "last", CELL_REAL, NULL},     {"Sum", "sum", CELL_REAL, NULL},
        {"Zeros", "zeros", CELL_NUMBER, NULL}, {"Ones", "ones", CELL_NUMBER, NULL},
        {"Name", "name", CELL_TEXT, NULL},     {0},
    };
    static const Listing listing = {
        .noun = "values",
        .columns = columns,
        .rows = "SELECT * FROM " VALUES " ORDER BY name LIMIT :limit",
        .source = VALUES,
        .if_none = "a program reports values with profshim_value(), from profshim.h",
        .has_no_totals = true,
    };
    return question_answer(question, &listing, error);
}
