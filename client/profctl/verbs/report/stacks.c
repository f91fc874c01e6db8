#include "client/profctl/verbs/report/stacks.h"

#define INTO_SHOWN \
    "INSERT INTO shown_stacks (place, id, parent, function_id, calls, self_ns, wait_ns, preempted_ns, estimated)"

/* What a stack's total has beyond its own and its callees' time. The page knows these rows by their function. */
static void add_hooks(Database *database, int64_t run) {
    database_run(database,
                 INTO_SHOWN
                 " SELECT NULL, NULL, s.id, -1, NULL, s.total_ns - s.self_ns - total(c.total_ns) AS ns,"
                 " s.wait_total_ns - s.wait_self_ns - total(c.wait_total_ns),"
                 " s.preempted_total_ns - s.preempted_self_ns - total(c.preempted_total_ns), 1"
                 " FROM stacks AS s LEFT JOIN stacks AS c ON c.run_id = ?1 AND c.parent_id = s.id"
                 " WHERE s.id IN (SELECT id FROM shown_stacks) AND (SELECT overhead_ns FROM run_records WHERE id = ?1)"
                 " GROUP BY s.id HAVING ns > 0",
                 SQL_INT(run));
}

static int64_t choose_by_metric(Database *database, const ChosenMetric *metric, int64_t most) {
    const char *rows = metric_rows(metric, METRIC_OF_STACKS);
    database_run(
        database,
        sql_format(INTO_SHOWN
                   " SELECT NULL, * FROM (SELECT stack_id, parent_id, function_id, calls, self_amount, NULL,"
                   " NULL, self_error > 0 FROM %s ORDER BY total_amount DESC, stack_id LIMIT ?) ORDER BY stack_id",
                   rows),
        SQL_INT(most));
    int64_t left_out =
        database_integer(database, sql_format("SELECT count(*) - (SELECT count(*) FROM shown_stacks) FROM %s", rows));
    if (left_out)
        database_run(database,
                     sql_format(INTO_SHOWN
                                " SELECT NULL, NULL, parent_id, NULL, NULL, sum(total_amount), NULL, NULL, 1 FROM %s"
                                " WHERE stack_id NOT IN (SELECT id FROM shown_stacks) AND (parent_id IS NULL"
                                " OR parent_id IN (SELECT id FROM shown_stacks)) GROUP BY parent_id",
                                rows));
    return left_out;
}

/* Children come after their parents, so without times the first stacks also make a tree. */
static int64_t choose_by_time(Database *database, int64_t run, int64_t most) {
    database_run(database,
                 INTO_SHOWN
                 " SELECT NULL, * FROM (SELECT stack_id, parent_id, function_id, calls, self_ns, wait_self_ns,"
                 " preempted_self_ns, self_estimated FROM stack_stats WHERE run_id = ?"
                 " ORDER BY total_ns DESC, stack_id LIMIT ?) ORDER BY stack_id",
                 SQL_INT(run), SQL_INT(most));
    int64_t left_out = database_integer(
        database, "SELECT count(*) - (SELECT count(*) FROM shown_stacks) FROM stack_stats WHERE run_id = ?",
        SQL_INT(run));
    if (left_out)
        database_run(
            database,
            "WITH RECURSIVE left_out(id, above, calls, self_ns, wait_ns, preempted_ns) AS ("
            " SELECT id, parent_id, calls, s.self_ns, wait_self_ns, preempted_self_ns"
            " FROM stacks AS s WHERE run_id = ?1 AND NOT has_only_metrics AND parent_id IN (SELECT id FROM "
            "shown_stacks UNION ALL SELECT 0)"
            " AND id NOT IN (SELECT id FROM shown_stacks)"
            " UNION ALL SELECT s.id, above, s.calls, s.self_ns, s.wait_self_ns,"
            " s.preempted_self_ns"
            " FROM left_out JOIN stacks AS s ON s.run_id = ?1 AND s.parent_id = left_out.id"
            " AND s.id > left_out.id WHERE NOT has_only_metrics AND s.id NOT IN (SELECT id FROM "
            "shown_stacks))" INTO_SHOWN
            " SELECT NULL, NULL, nullif(above, 0), NULL, iif(count(calls) = count(*), sum(calls), NULL), sum(self_ns),"
            " sum(wait_ns), sum(preempted_ns), 1 FROM left_out GROUP BY above",
            SQL_INT(run));
    add_hooks(database, run);
    return left_out;
}

int64_t stacks_choose(Database *database, int64_t run, const ChosenMetric *metric, int64_t most) {
    database_run_script(database, "CREATE TEMP TABLE IF NOT EXISTS shown_stacks (place INTEGER PRIMARY KEY, id UNIQUE,"
                                  " parent, function_id, calls, self_ns, wait_ns, preempted_ns, estimated);"
                                  "DELETE FROM shown_stacks");
    return metric->name ? choose_by_metric(database, metric, most) : choose_by_time(database, run, most);
}

json_t *stacks_pruning_note(int64_t left_out) {
    return left_out ? json_sprintf("The %ld lightest stacks were pruned from the flame graph;"
                                   " their weight is in its frames named [smaller stacks]",
                                   left_out)
                    : json_null();
}
