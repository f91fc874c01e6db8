/* The subject that lists a run's threads. */
#include "client/profctl/analysis/totals/totals.h"
#include "client/profctl/verbs/common/subjects.h"

/* Self times, since totals would count a callee twice. */
#define THREADS_IN_FUNCTIONS                                                                               \
    "(SELECT run_id, thread_id, pid, tid, name, iif(t.calls IS NULL, NULL, w.calls) AS calls, w.total_ns," \
    " NULL AS cpu_total_ns, NULL AS wait_total_ns, estimated, partial, rank, NULL AS preempted_total_ns,"  \
    " NULL AS blocked_total_ns FROM (SELECT thread_id, sum(calls) AS calls, sum(self_ns) AS total_ns"      \
    " FROM thread_functions WHERE run_id = :run AND %s GROUP BY 1) AS w JOIN thread_stats AS t USING (thread_id))"

static const char *thread_table(const Question *question) {
    if (filter_chooses_functions(&question->filter))
        return sql_format(THREADS_IN_FUNCTIONS, filter_functions(&question->filter, "function_id"));
    return "(SELECT * FROM thread_stats WHERE run_id = :run)";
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
    bool is_split = question_is_sampled(question) && !is_of_functions;
    bool has_ranks = question_count(question, "SELECT count(rank) FROM thread_stats WHERE run_id = :run");
    const char *source = sql_format("(SELECT * FROM %s WHERE %s)", thread_table(question),
                                    filter_threads(&question->filter, "thread_id"));
    source = totals_of_threads(&totals, question, source);
    bool is_work = question->time == TIME_WORK;
    WaitColumns waits = question_wait_columns(question, is_of_functions ? NULL : source, time_total_column);
    const char *blocked = waits.blocked.column ?: "NULL";
    waits.blocked.column = waits.blocked.column ? "shown_blocked_ns" : NULL;
    const TableColumn columns[] = {
        {is_of_functions ? "Self" : "Total", is_work ? "work_total_ns" : "total_ns", CELL_DURATION, "is_estimated"},
        {"Share", totals.whole ? "total_share" : NULL, CELL_SHARE, NULL},
        {"CPU", is_split ? "cpu_total_ns" : NULL, CELL_DURATION, ALWAYS_ESTIMATED},
        waits.blocked,
        waits.preempted,
        {"Calls", "calls", CELL_NUMBER, NULL},
        {"Rank", has_ranks ? "rank" : NULL, CELL_NUMBER, NULL},
        {"PID", "pid", CELL_NUMBER, NULL},
        {"TID", "tid", CELL_NUMBER, NULL},
        {"Thread", "title", CELL_TEXT, NULL},
        {0},
    };
    const char *title =
        ", iif(tid IS NULL, '[several]', coalesce(name, '-')) || iif(partial, ' [partial]', '') AS title";
    bool has_partial = question_count(question, sql_format("SELECT max(partial) FROM %s", source));
    Listing listing = {
        .noun = "threads",
        .columns = columns,
        .rows = sql_format("SELECT *%s FROM %s ORDER BY %s DESC, pid, tid LIMIT :limit",
                           question->format == FORMAT_TABLE ? title : "", source,
                           question->sort == SORT_CALLS ? "calls" : time_total_column(question->time)),
        .for_table =
            sql_format("%s - %s AS shown_blocked_ns, %s AS is_estimated", blocked, is_work ? "idle_total_ns" : "0",
                       is_work ? totals_total_is_estimated(question) : "estimated"),
        .source = source,
        .whole = totals.whole_text,
        .idle = totals.idle_text,
        .if_any = has_partial ? "a partial thread has some of its calls and time in a row for several" : NULL,
    };
    return question_answer(question, &listing, error);
}
