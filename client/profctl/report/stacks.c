#include "client/profctl/report/stacks.h"

#include "client/profctl/query/metric.h"

#define OWN_WEIGHT "coalesce(s.self_ns, (SELECT self_amount FROM stack_amounts WHERE stack_id = s.id))"

/* What a stack's total has beyond its own and its callees' time. The page knows these rows by their function. */
static void add_hooks(Database *database, int64_t run) {
    database_run(database,
                 "INSERT INTO shown_stacks (place, id, parent, function_id, calls, self_ns, wait_ns, preempted_ns,"
                 " estimated) SELECT NULL, NULL, s.id, -1, NULL, s.total_ns - s.self_ns - total(c.total_ns) AS ns,"
                 " s.wait_total_ns - s.wait_self_ns - total(c.wait_total_ns),"
                 " s.preempted_total_ns - s.preempted_self_ns - total(c.preempted_total_ns), 1"
                 " FROM stacks AS s LEFT JOIN stacks AS c ON c.run_id = ?1 AND c.parent_id = s.id"
                 " WHERE s.id IN (SELECT id FROM shown_stacks) AND (SELECT overhead_ns FROM run_records WHERE id = ?1)"
                 " GROUP BY s.id HAVING ns > 0",
                 SQL_INT(run));
}

/* Children come after their parents, so without times the first stacks also make a tree. */
int64_t stacks_choose(Database *database, int64_t run, int64_t most) {
    database_run_script(database, "CREATE TEMP TABLE IF NOT EXISTS shown_stacks (place INTEGER PRIMARY KEY, id UNIQUE,"
                                  " parent, function_id, calls, self_ns, wait_ns, preempted_ns, estimated);"
                                  "DELETE FROM shown_stacks");
    database_run(
        database,
        metric_default(database, run).name
            ? "INSERT INTO shown_stacks (place, id, parent, function_id, calls, self_ns, wait_ns, preempted_ns,"
              " estimated)"
              " SELECT NULL, * FROM"
              " (SELECT stack_id, parent_id, function_id, calls, self_amount, NULL, NULL, 0 FROM stack_amounts"
              " WHERE run_id = ? ORDER BY total_amount DESC, stack_id LIMIT ?) ORDER BY stack_id"
            : "INSERT INTO shown_stacks (place, id, parent, function_id, calls, self_ns, wait_ns, preempted_ns,"
              " estimated)"
              " SELECT NULL, * FROM"
              " (SELECT stack_id, parent_id, function_id, calls, self_ns, wait_self_ns, preempted_self_ns,"
              " self_estimated FROM stack_stats WHERE run_id = ? ORDER BY total_ns DESC, stack_id LIMIT ?) ORDER BY "
              "stack_id",
        SQL_INT(run), SQL_INT(most));
    int64_t left_out = database_integer(
        database, "SELECT count(*) - (SELECT count(*) FROM shown_stacks) FROM stack_stats WHERE run_id = ?",
        SQL_INT(run));
    if (left_out)
        database_run(
            database,
            "WITH RECURSIVE left_out(id, above, calls, self_ns, wait_ns, preempted_ns) AS ("
            " SELECT id, parent_id, calls, " OWN_WEIGHT ", wait_self_ns, preempted_self_ns"
            " FROM stacks AS s WHERE run_id = ?1 AND NOT has_only_metrics AND parent_id IN (SELECT id FROM shown_stacks UNION ALL SELECT 0)"
            " AND id NOT IN (SELECT id FROM shown_stacks)"
            " UNION ALL SELECT s.id, above, s.calls, " OWN_WEIGHT ", s.wait_self_ns,"
            " s.preempted_self_ns"
            " FROM left_out JOIN stacks AS s ON s.run_id = ?1 AND s.parent_id = left_out.id"
            " AND s.id > left_out.id WHERE NOT has_only_metrics AND s.id NOT IN (SELECT id FROM shown_stacks))"
            " INSERT INTO shown_stacks (place, id, parent, function_id, calls, self_ns, wait_ns, preempted_ns,"
            " estimated)"
            " SELECT NULL, NULL, nullif(above, 0), NULL, iif(count(calls) = count(*), sum(calls), NULL), sum(self_ns),"
            " sum(wait_ns), sum(preempted_ns), 1 FROM left_out GROUP BY above",
            SQL_INT(run));
    add_hooks(database, run);
    return left_out;
}

json_t *stacks_pruning_note(int64_t left_out) {
    return left_out ? json_sprintf("The %ld lightest stacks were pruned from the flame graph;"
                                   " their weight is in its frames named [smaller stacks]",
                                   left_out)
                    : json_null();
}
