/* The subject that tells what became of the functions that --trace chose. */
#include "client/profctl/verbs/common/subjects.h"

#define PROBES \
    "(SELECT * FROM probes WHERE run_id = :run AND (:match IS NULL OR function = :match OR function GLOB :match))"

bool answer_probes(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Calls", "calls", CELL_NUMBER, NULL},     {"Probes", "outcome", CELL_TEXT, NULL},
        {"Module", "module", CELL_TEXT, NULL},     {"Why not timed", "reason", CELL_TEXT, NULL},
        {"Function", "function", CELL_TEXT, NULL}, {0},
    };
    static const Listing listing = {
        .noun = "functions",
        .columns = columns,
        .rows = "SELECT * FROM " PROBES " ORDER BY outcome = 'timed', outcome DESC, calls DESC, function LIMIT :limit",
        .source = PROBES,
        .if_none = "'profctl record --trace' puts probes into a program that has no hooks",
        .has_no_totals = true,
        .needs_no_hooks = true,
    };
    return question_answer(question, &listing, error);
}
