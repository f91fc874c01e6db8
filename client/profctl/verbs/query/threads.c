/* The subject that lists a run's threads. */
#include "client/profctl/analysis/commands.h"
#include "client/profctl/analysis/totals/totals.h"
#include "client/profctl/verbs/common/subjects.h"
#include "client/profctl/verbs/query/threads.sql.h"

static const char *chosen_threads(const Question *question) {
    const Filter *filter = &question->filter;
    const char *all = filter_chooses_functions(filter)
                          ? sql_fill(sql_in_functions, "functions", filter_functions(filter, "function_id"))
                          : sql_whole;
    return sql_fill(sql_chosen, "all", all, "threads", filter_threads(filter, "thread_id"));
}

static const char *last_remark(const Question *question, const char *threads, bool is_folded) {
    if (question_count(question, sql_fill(sql_has_partial, "source", threads)))
        return "a partial thread has some of its calls and time in a row for several";
    if (is_folded)
        return "small threads of one name share a row, and --limit 0 lists each;"
               " 'profctl query top commands' has each program's CPU time";
    return question_count(question, sql_fill(sql_has_row_for_processes, "source", threads))
               ? "very short processes share a row; 'profctl query top commands' has each program's CPU time"
               : NULL;
}

bool answer_threads(Question *question, GError **error) {
    bool is_of_functions = filter_chooses_functions(&question->filter);
    if (is_of_functions && (question->has_window || time_needs_samples(question->time)))
        return fail_usage(
            error, "a thread's functions have the whole run's work and wall time only; drop either %s or %s",
            question->filter.pattern ? "--match" : "--module", question->has_window ? "the time window" : "--time");
    g_auto(RunTotals) totals = {0};
    if (!question_settle_sort(question, SORT_TOTAL, error) || !totals_open(&totals, question, TOTALS_OF_THREADS, error))
        return false;
    bool is_split = question_is_sampled(question) && !is_of_functions, is_table = question->format == FORMAT_TABLE;
    bool is_work = question->time == TIME_WORK, folds = !question->filter.thread && question->limit >= 0;
    const char *threads = totals_of_threads(&totals, question, chosen_threads(question));
    const char *source = is_table ? commands_fold_threads(threads, folds) : threads;
    bool has_ranks = question_count(question, sql_fill(sql_has_ranks, "source", threads));
    bool has_commands = is_table && question_count(question, sql_fill(sql_has_several_commands, "source", source));
    bool is_folded = is_table && question_count(question, sql_fill(sql_is_folded, "source", source));
    WaitColumns waits = question_wait_columns(question, is_of_functions ? NULL : threads, time_total_column);
    const char *blocked = waits.blocked.column ?: "NULL";
    waits.blocked.column = waits.blocked.column ? "shown_blocked_ns" : NULL;
    const TableColumn columns[] = {
        {is_of_functions                      ? "Self"
         : time_needs_samples(question->time) ? "Wall"
                                              : "Total",
         is_work ? "work_total_ns" : "total_ns", CELL_DURATION, "is_estimated"},
        {"Share", totals.whole ? "total_share" : NULL, CELL_SHARE, NULL},
        {"CPU", is_split ? "cpu_total_ns" : NULL, CELL_DURATION, ALWAYS_ESTIMATED},
        waits.blocked,
        waits.preempted,
        question_calls_column(question, threads),
        {"Rank", has_ranks ? "rank" : NULL, CELL_NUMBER, NULL},
        {"PID", "pid", CELL_NUMBER, NULL},
        {"TID", "tid", CELL_NUMBER, NULL},
        {"Thread", "title", CELL_TEXT, NULL},
        {"Command", has_commands ? "command" : NULL, CELL_COMMAND, NULL},
        {0},
    };
    Listing listing = {
        .noun = is_folded ? "rows of threads" : "threads",
        .columns = columns,
        .rows = sql_fill(sql_rows, "source", source, "key",
                         question->sort == SORT_CALLS ? "calls" : time_total_column(question->time)),
        .for_table = sql_fill(sql_table_columns, "blocked", blocked, "idle", is_work ? "idle_total_ns" : "0",
                              "is_estimated", is_work ? totals_total_is_estimated(question) : "estimated"),
        .source = source,
        .whole = totals.whole_text,
        .idle = totals.idle_text,
        .if_any = last_remark(question, threads, is_folded),
    };
    return question_answer(question, &listing, error);
}
