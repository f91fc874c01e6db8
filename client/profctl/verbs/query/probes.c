/* The subject that tells what became of the functions that --trace chose. */
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/probes.sql.h"

bool answer_probes(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Calls", "calls", CELL_NUMBER, NULL},         {"Probes", "outcome", CELL_TEXT, NULL},
        {"Module", "module", CELL_TEXT, NULL},         {"Why not timed", "reason", CELL_TEXT, NULL},
        {"Function", "function", CELL_FUNCTION, NULL}, {0},
    };
    lookup_add_sql_function(question->database);
    const Listing listing = {
        .noun = "functions",
        .columns = columns,
        .rows = sql_fill(sql_ranked, "probes", sql_probes),
        .source = sql_probes,
        .if_none = "'profctl record --trace' puts probes into a program that has no hooks",
        .has_no_totals = true,
        .needs_no_hooks = true,
    };
    return question_answer(question, &listing, error);
}
