#include "client/profctl/verbs/common/share.h"

#define SPLIT_TIMES                                                     \
    ", w.cpu_total_ns, w.cpu_self_ns, w.wait_total_ns, w.wait_self_ns," \
    " w.preempted_total_ns, w.preempted_self_ns, w.blocked_total_ns, w.blocked_self_ns"

static const struct {
    const char *view, *by_thread, *id;
    MetricRows of_metric;
    const char *before_calls, *after_total; /* the view's other columns, in its order */
} kinds[] = {
    [SHARE_OF_FUNCTIONS] = {"function_stats", "thread_functions", "function_id", METRIC_OF_FUNCTIONS,
                            "run_id, function_id, function, module, file, line",
                            "w.self_ns, NULL AS max_ns, estimated, self_estimated,"
                            " NULL AS source_self_ns" SPLIT_TIMES},
    [SHARE_OF_STACKS] = {"stack_stats", "thread_stacks", "stack_id", METRIC_OF_STACKS, "run_id, stack_id, stack",
                         "w.self_ns, estimated, self_estimated, parent_id,"
                         " function_id" SPLIT_TIMES},
    [SHARE_OF_EDGES] = {"call_edges", "thread_edges", "edge_id", METRIC_OF_EDGES, "run_id, caller, callee, file, line",
                        "estimated, caller_id, callee_id, edge_id"},
};

bool share_is_whole(const Question *question) { return !question->filter.thread_ids; }

static bool check_is_stored(const Question *question, GError **error) {
    const char *option = question->filter.thread ? "--thread" : "-p";
    if (question->metric.name)
        return fail_usage(error, "%s is not stored by thread or process; drop either %s or --metric",
                          question->metric.name, option);
    if (question->has_window)
        return fail_usage(error,
                          "a thread's functions are not stored by time; drop either %s or the time window, "
                          "or ask for 'threads' or 'slow'",
                          option);
    if (question->time != TIME_WALL || question->splits_inlined)
        return fail_usage(error, "a thread's functions have plain wall time only; drop either %s or %s", option,
                          question->splits_inlined ? "--inlined" : "--time");
    return true;
}

bool share_add_up(Question *question, ShareKind kind, GError **error) {
    if (kind != SHARE_OF_FUNCTIONS && !metric_check_stacks(question->database, &question->metric, error))
        return false;
    if (share_is_whole(question))
        return true;
    if (!check_is_stored(question, error))
        return false;
    database_run_script(question->database,
                        "CREATE TEMP TABLE IF NOT EXISTS share (id INTEGER PRIMARY KEY, calls, total_ns, self_ns,"
                        " cpu_total_ns, cpu_self_ns, wait_total_ns, wait_self_ns, preempted_total_ns,"
                        " preempted_self_ns, blocked_total_ns, blocked_self_ns); DELETE FROM share");
    question_count(question, sql_format("INSERT INTO share (id, calls, total_ns, self_ns)"
                                        " SELECT %s, sum(calls), sum(total_ns), sum(%s) FROM %s"
                                        " WHERE run_id = :run AND %s GROUP BY 1",
                                        kinds[kind].id, kind == SHARE_OF_EDGES ? "NULL" : "self_ns",
                                        kinds[kind].by_thread, filter_threads(&question->filter, "thread_id")));
    return database_check(question->database, error);
}

const char *share_table(Question *question, ShareKind kind, GError **error) {
    if (!share_add_up(question, kind, error))
        return NULL;
    if (question->metric.name)
        return metric_rows(&question->metric, kinds[kind].of_metric);
    if (share_is_whole(question))
        return sql_format("(SELECT * FROM %s WHERE run_id = :run AND %s)", kinds[kind].view,
                          /* A window also has the stacks that its kept calls name. */
                          question->has_window && kind == SHARE_OF_STACKS ? "(calls > 0 OR total_ns > 0)" : "1");
    return sql_format("(SELECT %s, iif(v.calls IS NULL, NULL, w.calls) AS calls, %s, %s"
                      " FROM share AS w JOIN %s AS v ON v.%s = w.id)",
                      kinds[kind].before_calls,
                      kind == SHARE_OF_EDGES ? "nullif(w.total_ns, 0) AS total_ns" : "w.total_ns",
                      kinds[kind].after_total, kinds[kind].view, kinds[kind].id);
}
