#include "client/profctl/verbs/common/question.h"

#include "client/profctl/analysis/caveats.h"
#include "client/profctl/analysis/lookup.h"
#include "client/profctl/verbs/common/print_rows.h"

sqlite3_stmt *question_ask(const Question *question, const char *sql) {
    const Filter *filter = &question->filter;
    return database_query(question->database, g_intern_string(sql), sql_named(":run", SQL_INT(question->run)),
                          sql_named(":limit", SQL_INT(question->limit)), sql_named(":match", SQL_TEXT(filter->pattern)),
                          sql_named(":thread", SQL_TEXT(filter->thread)), sql_named(":pid", SQL_INT(filter->pid)),
                          sql_named(":event", SQL_TEXT(question->event)));
}

int64_t question_count(const Question *question, const char *sql) {
    sqlite3_stmt *query = question_ask(question, sql);
    int64_t count = 0;
    while (database_next_row(question->database, query))
        count = sqlite3_column_int64(query, 0);
    return count;
}

bool question_is_sampled(const Question *question) {
    return question_count(question, "SELECT sample_event IS NOT NULL FROM runs WHERE id = :run");
}

bool question_is_timed(const Question *question) {
    return !question_count(question, "SELECT NOT is_timed FROM runs WHERE id = :run");
}

bool question_needs_times(const Question *question, GError **error) {
    if (question_count(question, "SELECT NOT is_timed AND imported_from IS NOT NULL FROM runs WHERE id = :run"))
        return fail(error, "the run was imported without times; %s",
                    metric_default(question->database, question->run).name ? "import it with --clock-rate"
                                                                           : "its file has only counts");
    return question_is_timed(question) ||
           fail(error, "%s has no times, since its calls were only counted; record it without --count-only",
                run_name(question->database, question->run));
}

bool question_settle_sort(Question *question, Sort usual, GError **error) {
    if (question->sort == SORT_GROWTH && !question->metric.growth_id)
        return fail_usage(error,
                          "--sort growth needs a level and a time window, as in --metric live_bytes --since 10s");
    if (question->metric.name && question->time == TIME_WALL) {
        question->sort = question->sort == SORT_DEFAULT ? usual : question->sort;
        return question->sort != SORT_TOTAL || question->metric.has_callers ||
               metric_check_stacks(question->database, &question->metric, error);
    }
    if (question->sort == SORT_DEFAULT)
        question->sort = question_is_timed(question) ? usual : SORT_CALLS;
    if ((question->sort != SORT_CALLS || question->time != TIME_WALL) && !question_needs_times(question, error))
        return false;
    if (question->time != TIME_WALL && !question_is_sampled(question))
        return fail(error, "%s was not sampled, so it has wall time only; 'profctl record' samples",
                    run_name(question->database, question->run));
    return times_check_split(question->database, question->run, question->time, error);
}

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
    sqlite3_stmt *sums = question_ask(question, sql_format("SELECT total(%s), total(%s) FROM %s",
                                                           column_of(TIME_PREEMPTED), column_of(TIME_CPU), source));
    while (database_next_row(question->database, sums))
        if (times_preemption_is_notable(sqlite3_column_double(sums, 0), sqlite3_column_double(sums, 1)))
            columns.preempted.column = column_of(TIME_PREEMPTED);
    return columns;
}

const char *question_functions(const Question *question, const char *column) {
    if (!question->functions)
        return "1";
    g_autofree char *ids = lookup_id_list(question->functions);
    return sql_format("%s IN (%s)", column, ids);
}

TableColumn *question_columns(const Question *question, const Listing *listing) {
    bool has_times = !question->metric.name && (listing->is_of_samples || question_is_timed(question));
    GArray *columns = g_array_new(TRUE, FALSE, sizeof(TableColumn));
    for (const TableColumn *column = listing->columns; column->heading; column++)
        if (column->column && (has_times || column->kind != CELL_DURATION))
            g_array_append_vals(columns, column, 1);
    return (TableColumn *)g_array_free(columns, FALSE);
}

Rendered question_print(const Question *question, const Listing *listing) {
    g_autofree TableColumn *columns = question_columns(question, listing);
    return print_rows(question->output, question->format, columns, question->database,
                      question_ask(question, listing->rows));
}

bool question_conclude(const Question *question, const Listing *listing, Rendered shown, int64_t count,
                       GError **error) {
    Database *database = question->database;
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_string_printf(remarks, "%s: %ld of %ld %s shown", run_name(question->database, question->run), shown.rows, count,
                    listing->noun);
    metric_describe(&question->metric, remarks);
    filter_describe(&question->filter, remarks);
    if (shown.has_estimates)
        g_string_append(remarks, question->metric.name ? "; ~ is an estimate, and +/- its standard error"
                                                       : "; ~ is an estimate");
    if (!listing->needs_no_hooks && !question->metric.name && !question->has_window && !question_is_sampled(question) &&
        !question_count(question, "SELECT 1 FROM function_stats WHERE run_id = :run UNION ALL"
                                  " SELECT 1 FROM runs WHERE id = :run AND imported_from IS NOT NULL UNION ALL"
                                  " SELECT 1 FROM gaps WHERE run_id = :run AND missing = 'calls' UNION ALL"
                                  " SELECT 1 FROM filter_rules WHERE run_id = :run LIMIT 1"))
        g_string_append(remarks, "; was it recorded with --trace, or built with 'profctl flags'?");
    bool is_whole = !question->has_window && !question->functions && !filter_is_set(&question->filter);
    caveats_add(database, question->run, is_whole && !listing->has_no_totals && !question->metric.name, remarks);
    if (!database_check(database, error))
        return false;
    remark("%s", remarks->str);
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
    int64_t count = shown.rows == question->limit
                        ? question_count(question, sql_format("SELECT count(*) FROM %s", listing->source))
                        : shown.rows;
    return question_conclude(question, listing, shown, count, error);
}
