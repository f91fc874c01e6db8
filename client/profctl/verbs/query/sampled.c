/* The subjects that only a sampled run has. */
#include "client/profctl/verbs/common/subjects.h"

static bool list(Question *question, const char *noun, const TableColumn *columns, const char *source,
                 const char *order, GError **error) {
    if (!question_is_sampled(question))
        return fail(error, "%s was not sampled; 'profctl record' samples", run_name(question->database, question->run));
    source = sql_format("(SELECT * FROM %s WHERE %s AND %s)", source, question_functions(question, "function_id"),
                        filter_functions(&question->filter, "function_id"));
    Listing listing = {.noun = noun,
                       .columns = columns,
                       .source = source,
                       .is_of_samples = true,
                       .rows = sql_format("SELECT * FROM %s ORDER BY %s, function LIMIT :limit", source, order)};
    return question_answer(question, &listing, error);
}

bool answer_sampled_lines(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"CPU", "cpu_ns", CELL_DURATION, ALWAYS_ESTIMATED},
        {"Samples", "samples", CELL_NUMBER, NULL},
        {"Line", "line", CELL_NUMBER, NULL},
        {"File", "file", CELL_TEXT, NULL},
        {"Function", "function", CELL_TEXT, NULL},
        {0},
    };
    return list(question, "lines", columns, "(SELECT * FROM line_samples WHERE run_id = :run)",
                question->sort == SORT_SOURCE ? "file, line" : "cpu_ns DESC", error);
}

bool answer_counters(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Faults", "page_faults", CELL_NUMBER, ALWAYS_ESTIMATED},
        {"Switches", "context_switches", CELL_NUMBER, NULL},
        {"Cache misses", "cache_misses", CELL_NUMBER, ALWAYS_ESTIMATED},
        {"IPC", "instructions_per_cycle", CELL_NUMBER, ALWAYS_ESTIMATED},
        {"Function", "function", CELL_TEXT, NULL},
        {0},
    };
    const char *order = "coalesce(cycles, 0) DESC, coalesce(page_faults, 0) + coalesce(context_switches, 0) DESC";
    return list(question, "functions", columns, "(SELECT * FROM function_counters WHERE run_id = :run)", order, error);
}

bool answer_samples(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Total", "total_samples", CELL_NUMBER, NULL},
        {"Self", "self_samples", CELL_NUMBER, NULL},
        {"Self events", "self_events", CELL_NUMBER, ALWAYS_ESTIMATED},
        {"Module", "module", CELL_TEXT, NULL},
        {"Function", "function", CELL_TEXT, NULL},
        {0},
    };
    const char *source = "(SELECT * FROM sample_stats WHERE run_id = :run AND event = coalesce(:event, "
                         "(SELECT sample_event FROM runs WHERE id = :run)) COLLATE NOCASE)";
    sqlite3_stmt *others =
        question_ask(question, "SELECT group_concat(DISTINCT event) FROM sample_stats WHERE run_id = :run "
                               "GROUP BY run_id HAVING NOT max(event = :event COLLATE NOCASE)");
    g_autofree char *known = NULL;
    while (database_next_row(question->database, others))
        known = g_strdup((const char *)sqlite3_column_text(others, 0));
    if (known)
        return fail(error, "%s has no samples of %s; it has %s", run_name(question->database, question->run),
                    question->event, known);
    return list(question, "functions", columns, source,
                question->sort == SORT_TOTAL ? "total_samples DESC" : "self_samples DESC", error);
}
