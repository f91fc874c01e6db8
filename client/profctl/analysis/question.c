#include "client/profctl/analysis/question.h"

#include "client/profctl/analysis/lookup.h"
#include "client/profctl/analysis/question.sql.h"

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

const char *question_text(const Question *question, const char *sql) {
    const char *text = NULL;
    for (sqlite3_stmt *row = question_ask(question, sql); database_next_row(question->database, row);)
        text = sql_lasting_text(row, 0);
    return text;
}

bool question_is_sampled(const Question *question) { return question_count(question, sql_is_sampled); }

bool question_is_timed(const Question *question) { return !question_count(question, sql_is_untimed); }

bool question_needs_times(const Question *question, GError **error) {
    if (question_count(question, sql_is_untimed_import))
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
    if (question->metric.name && !time_needs_samples(question->time)) {
        question->sort = question->sort == SORT_DEFAULT ? usual : question->sort;
        return question->sort != SORT_TOTAL || question->metric.has_callers ||
               metric_check_stacks(question->database, &question->metric, error);
    }
    if (question->sort == SORT_DEFAULT)
        question->sort = question_is_timed(question) ? usual : SORT_CALLS;
    if ((question->sort != SORT_CALLS || time_needs_samples(question->time)) && !question_needs_times(question, error))
        return false;
    if (time_needs_samples(question->time) && !question_is_sampled(question))
        return fail(
            error, "%s was not sampled, so it has wall time only; %s", run_name(question->database, question->run),
            run_advice(question->database, question->run, "to get samples, use 'profctl record' without --no-sample"));
    return times_check_split(question->database, question->run, question->time, error);
}

GArray *question_runs_over_time(const Question *question, Window *window, GError **error) {
    RunChoice choice = *question->choice;
    if (!run_choice_has_window(&choice))
        choice.since = "0s";
    GArray *ids = run_choice_find(&choice, question->database, window, error);
    if (ids)
        run_choice_tell(&choice, question->database, ids, *window);
    return ids;
}

const char *question_functions(const Question *question, const char *column) {
    if (!question->functions)
        return "1";
    g_autofree char *ids = lookup_id_list(question->functions);
    return sql_format("%s IN (%s)", column, ids);
}

bool question_lacks_hooks(const Question *question) {
    return !question->metric.name && !question->has_window && question_count(question, sql_lacks_hooks);
}

bool question_has_preemption(const Question *question, const char *source, const char *(*column_of)(TimeKind)) {
    bool is_notable = false;
    sqlite3_stmt *sums = question_ask(question, sql_fill(sql_preemption, "preempted", column_of(TIME_PREEMPTED), "cpu",
                                                         column_of(TIME_CPU), "source", source));
    while (database_next_row(question->database, sums))
        is_notable = times_preemption_is_notable(sqlite3_column_double(sums, 0), sqlite3_column_double(sums, 1));
    return is_notable;
}

bool question_has_any(const Question *question, const char *source, const char *figure) {
    return question_count(question, sql_fill(sql_has_any, "source", source, "figure", figure));
}
