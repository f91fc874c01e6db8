#include "client/profctl/verbs/common/listing.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/verbs/common/listing.sql.h"
#include "client/profctl/verbs/common/metric_columns.h"

WaitColumns question_wait_columns(const Question *question, const char *source, const char *(*column_of)(TimeKind)) {
    WaitColumns columns = {{"Blocked", NULL, CELL_DURATION, ALWAYS_ESTIMATED},
                           {"Preempted", NULL, CELL_DURATION, ALWAYS_ESTIMATED}};
    if (!source || !question_is_sampled(question))
        return columns;
    if (!times_are_split(question->database, question->run)) {
        columns.blocked.heading = "Waiting";
        columns.blocked.column = column_of(TIME_WAIT);
        return columns;
    }
    columns.blocked.column = column_of(TIME_BLOCKED);
    if (question_has_preemption(question, source, column_of))
        columns.preempted.column = column_of(TIME_PREEMPTED);
    return columns;
}

TableColumn question_calls_column(const Question *question, const char *source) {
    TableColumn calls = metric_calls_column(&question->metric);
    calls.column = calls.column && question_has_any(question, source, "calls") ? calls.column : NULL;
    return calls;
}

TableColumn *question_columns(const Question *question, const Listing *listing) {
    bool has_times = !question->metric.name && (listing->is_of_samples || question_is_timed(question));
    GArray *columns = g_array_new(TRUE, FALSE, sizeof(TableColumn));
    for (const TableColumn *column = listing->columns; column->heading; column++)
        if (column->column && (has_times || column->kind != CELL_DURATION))
            g_array_append_vals(columns, column, 1);
    return (TableColumn *)g_array_free(columns, FALSE);
}

Renderer *question_renderer(const Question *question, const TableColumn *columns, sqlite3_stmt *shape) {
    Renderer *renderer = renderer_new(question->output, question->format, columns, shape);
    for (const TableColumn *column = columns; question->format == FORMAT_TABLE && column->heading; column++)
        if (column->kind == CELL_FUNCTION) {
            renderer_set_places(renderer, lookup_places(question->database, question->run));
            break;
        }
    return renderer;
}

Rendered question_print(const Question *question, const Listing *listing) {
    g_autofree TableColumn *columns = question_columns(question, listing);
    const char *sql = listing->for_table && question->format == FORMAT_TABLE
                          ? sql_fill(sql_with_columns, "rows", listing->rows, "columns", listing->for_table)
                          : listing->rows;
    sqlite3_stmt *row = question_ask(question, sql);
    if (!row)
        return (Rendered){0};
    Renderer *renderer = question_renderer(question, columns, row);
    while (database_next_row(question->database, row))
        renderer_add(renderer, row);
    return renderer_finish(renderer);
}

/* How to read the table. */
static char *describe_rows(const Question *question, const Listing *listing, Rendered shown, int64_t count) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s: %ld of %ld %s shown", run_name(question->database, question->run), shown.rows, count,
                    listing->noun);
    metric_describe(&question->metric, text);
    filter_describe(&question->filter, text);
    if (listing->whole && shown.rows)
        g_string_append_printf(text, "; 100%% is %s", listing->whole);
    if (shown.has_estimates)
        g_string_append(text, question->metric.name ? "; ~ is an estimate, and +/- its standard error"
                                                    : "; ~ is an estimate");
    if (!listing->needs_no_hooks && question_lacks_hooks(question))
        g_string_append(text, "; was it recorded with --trace, or built with 'profctl flags'?");
    return g_string_free(text, FALSE);
}

bool question_conclude(const Question *question, const Listing *listing, Rendered shown, int64_t count,
                       GError **error) {
    Database *database = question->database;
    g_autofree char *rows = describe_rows(question, listing, shown, count);
    g_autoptr(GString) caveats = g_string_new(NULL);
    bool is_whole = !question->has_window && !question->functions && !filter_is_set(&question->filter);
    caveats_add(database, question->run, is_whole && !listing->has_no_totals && !question->metric.name, caveats);
    if (!database_check(database, error))
        return false;
    remark("%s", rows);
    if (listing->idle)
        remark("left out: %s; %s shows it", listing->idle,
               question->is_summary ? "'profctl query top functions --time wall'" : "--time wall");
    if (caveats->len)
        remark("note: %s", caveats->str + strlen("; "));
    if (!listing->is_of_memory && (!question->metric.name || question->metric.event))
        caveats_warn(database, question->run);
    const char *last = shown.rows ? listing->if_any : listing->if_none;
    if (last && last != listing->if_any) /* then it says how to get some */
        last = run_advice(database, question->run, last);
    if (last)
        remark("%s", last);
    return database_check(database, error);
}

bool question_answer(const Question *question, const Listing *listing, GError **error) {
    Rendered shown = question_print(question, listing);
    int64_t count = shown.rows == question->limit || listing->leaves_rows_out
                        ? question_count(question, sql_fill(sql_count, "source", listing->source))
                        : shown.rows;
    return question_conclude(question, listing, shown, count, error);
}
