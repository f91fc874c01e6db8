#include "client/profctl/query/share.h"

#define SPLIT_TIMES                                                                                              \
    ", max(w.total_ns - w.wait_total_ns, 0) AS cpu_total_ns, max(w.self_ns - w.wait_self_ns, 0) AS cpu_self_ns," \
    " min(w.wait_total_ns, w.total_ns) AS wait_total_ns, min(w.wait_self_ns, w.self_ns) AS wait_self_ns"

static const struct {
    const char *view, *by_thread, *by_interval, *id;
    const char *before_calls, *after_total; /* the view's other columns, in its order */
} kinds[] = {
    [SHARE_OF_FUNCTIONS] = {"function_stats", "thread_functions", "function_intervals", "function_id",
                            "run_id, function_id, function, module, file, line",
                            "min(w.self_ns, w.total_ns) AS self_ns, NULL AS max_ns, estimated, self_estimated,"
                            " NULL AS source_self_ns" SPLIT_TIMES},
    [SHARE_OF_STACKS] = {"stack_stats", "thread_stacks", "stack_intervals", "stack_id", "run_id, stack_id, stack",
                         "min(w.self_ns, w.total_ns) AS self_ns, estimated, self_estimated, parent_id,"
                         " function_id" SPLIT_TIMES},
    [SHARE_OF_EDGES] = {"call_edges", "thread_edges", "edge_intervals", "edge_id", "run_id, caller, callee, file, line",
                        "estimated, caller_id, callee_id, edge_id"},
};

bool share_is_whole(const Question *question) { return !question->window.is_set && !question->filter.thread_ids; }

static bool check_is_stored(const Question *question, GError **error) {
    const char *option = question->filter.thread ? "--thread" : "-p";
    if (!question->filter.thread_ids)
        return true;
    if (question->window.is_set)
        return fail_usage(error,
                          "a thread's functions are not stored by time; drop either %s or the time window, "
                          "or ask for 'threads' or 'slow'",
                          option);
    if (question->time != TIME_WALL || question->splits_inlined)
        return fail_usage(error, "a thread's functions have plain wall time only; drop either %s or %s", option,
                          question->splits_inlined ? "--inlined" : "--time");
    return true;
}

/* The sums go into a table, because the rows, their order and their count each read them. */
static void add_up(Question *question, ShareKind kind) {
    bool has_self = kind != SHARE_OF_EDGES, by_time = question->window.is_set;
    if (by_time)
        window_fit(question->database, question->run, kind != SHARE_OF_FUNCTIONS, &question->window);
    database_run_script(question->database,
                        "CREATE TEMP TABLE IF NOT EXISTS share (id INTEGER PRIMARY KEY, calls, total_ns, self_ns,"
                        " wait_total_ns, wait_self_ns); DELETE FROM share");
    question_count(question,
                   sql_format("INSERT INTO share SELECT %s, sum(calls), sum(total_ns), %s, %s FROM %s"
                              " WHERE %s AND %s GROUP BY 1",
                              kinds[kind].id, has_self ? "sum(self_ns)" : "NULL",
                              has_self && by_time ? "sum(wait_total_ns), sum(wait_self_ns)" : "NULL, NULL",
                              by_time ? kinds[kind].by_interval : kinds[kind].by_thread,
                              by_time ? IN_WINDOW : "run_id = ?1", filter_threads(&question->filter, "thread_id")));
}

const char *share_table(Question *question, ShareKind kind, GError **error) {
    if (share_is_whole(question))
        return sql_format("(SELECT * FROM %s WHERE run_id = ?1)", kinds[kind].view);
    if (!check_is_stored(question, error))
        return NULL;
    add_up(question, kind);
    return sql_format("(SELECT %s, iif(v.calls IS NULL, NULL, w.calls) AS calls, w.total_ns, %s"
                      " FROM share AS w JOIN %s AS v ON v.%s = w.id)",
                      kinds[kind].before_calls, kinds[kind].after_total, kinds[kind].view, kinds[kind].id);
}
