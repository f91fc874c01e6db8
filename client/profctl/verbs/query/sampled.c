/* The subjects that only a sampled run has. */
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/sampled.sql.h"

/* `listing.source` is SQL for all the rows. */
static bool list(Question *question, Listing listing, const char *order, GError **error) {
    if (!question_is_sampled(question))
        return fail(error, "%s was not sampled; 'profctl record' samples", run_name(question->database, question->run));
    listing.source = sql_fill(sql_chosen, "all", listing.source, "named", question_functions(question, "function_id"),
                              "filtered", filter_functions(&question->filter, "function_id"));
    listing.rows = sql_fill(sql_rows, "source", listing.source, "order", order);
    listing.is_of_samples = true;
    return question_answer(question, &listing, error);
}

static bool answer_lines_as_written(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"CPU", "cpu_ns", CELL_DURATION, ALWAYS_ESTIMATED},
        {"Samples", "samples", CELL_NUMBER, NULL},
        {"Line", "line", CELL_NUMBER, NULL},
        {"File", "file", CELL_TEXT, NULL},
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    return list(question, (Listing){.noun = "lines", .columns = columns, .source = sql_lines_as_written},
                question->sort == SORT_SOURCE ? "file, line" : "cpu_ns DESC", error);
}

bool answer_sampled_lines(Question *question, GError **error) {
    if (question->splits_inlined)
        return answer_lines_as_written(question, error);
    bool is_table = question->format == FORMAT_TABLE;
    bool has_inlined = is_table && question_count(question, sql_fill(sql_has_inlined_lines, "named",
                                                                     question_functions(question, "function_id")));
    const TableColumn columns[] = {
        {"Self", "self_ns", CELL_DURATION, ALWAYS_ESTIMATED},
        {"CPU", "cpu_ns", CELL_DURATION, ALWAYS_ESTIMATED},
        {"Inlined", has_inlined && question->functions ? "shown_inlined_ns" : NULL, CELL_DURATION, ALWAYS_ESTIMATED},
        {"Samples", "samples", CELL_NUMBER, NULL},
        {"Line", "line", CELL_NUMBER, NULL},
        {"File", "title", CELL_TEXT, NULL},
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    Listing listing = {
        .noun = "lines",
        .columns = columns,
        .source = sql_fill(sql_lines, "title", is_table ? sql_title_column : ""),
        .if_any = !has_inlined ? NULL
                  : question->functions
                      ? "Inlined is CPU time in copies of the line that were inlined, which is their callers' self time"
                      : "an inlined call's time is at the line of the call; --inlined shows the lines inside it"};
    return list(question, listing,
                question->sort == SORT_SOURCE ? "file IS NULL, file, line" : "cpu_ns DESC, inlined_cpu_ns DESC", error);
}

bool answer_counters(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Faults", "page_faults", CELL_NUMBER, ALWAYS_ESTIMATED},
        {"Switches", "context_switches", CELL_NUMBER, NULL},
        {"Cache misses", "cache_misses", CELL_NUMBER, ALWAYS_ESTIMATED},
        {"IPC", "instructions_per_cycle", CELL_NUMBER, ALWAYS_ESTIMATED},
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    const char *order = "coalesce(cycles, 0) DESC, coalesce(page_faults, 0) + coalesce(context_switches, 0) DESC";
    return list(question, (Listing){.noun = "functions", .columns = columns, .source = sql_counters}, order, error);
}

bool answer_samples(Question *question, GError **error) {
    static const TableColumn columns[] = {
        {"Total", "total_samples", CELL_NUMBER, NULL},
        {"Self", "self_samples", CELL_NUMBER, NULL},
        {"Self events", "self_events", CELL_NUMBER, ALWAYS_ESTIMATED},
        {"Module", "module", CELL_TEXT, NULL},
        {"Function", "function", CELL_FUNCTION, NULL},
        {0},
    };
    const char *known = NULL;
    sqlite3_stmt *others = question_ask(question, sql_events_if_unknown);
    while (database_next_row(question->database, others))
        known = sql_lasting_text(others, 0);
    if (known)
        return fail(error, "%s has no samples of %s; it has %s", run_name(question->database, question->run),
                    question->event, known);
    return list(question, (Listing){.noun = "functions", .columns = columns, .source = sql_samples},
                question->sort == SORT_TOTAL ? "total_samples DESC" : "self_samples DESC", error);
}
