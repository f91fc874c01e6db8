-- name: whole_view
(SELECT * FROM {view} WHERE run_id = :run AND {condition})

-- A window also has the stacks that its kept calls name.
-- name: has_figures
(calls > 0 OR total_ns > 0)

-- The next three have the columns of their views. A thread's time in a function is not split into running and waiting.
-- name: functions_of_threads
(SELECT run_id, function_id, function, module, file, line, iif(v.calls IS NULL, NULL, w.calls) AS calls, w.total_ns,
        w.self_ns, NULL AS max_ns, estimated, self_estimated, NULL AS source_self_ns, {unsplit}
 FROM (SELECT function_id, sum(calls) AS calls, sum(total_ns) AS total_ns, sum(self_ns) AS self_ns
       FROM thread_functions WHERE run_id = :run AND {threads} GROUP BY 1) AS w
 CROSS JOIN function_stats AS v USING (function_id))

-- name: stacks_of_threads
(SELECT run_id, stack_id, stack, iif(v.calls IS NULL, NULL, w.calls) AS calls, w.total_ns, w.self_ns, estimated,
        self_estimated, parent_id, function_id, {unsplit}
 FROM (SELECT stack_id, sum(calls) AS calls, sum(total_ns) AS total_ns, sum(self_ns) AS self_ns
       FROM thread_stacks WHERE run_id = :run AND {threads} GROUP BY 1) AS w
 CROSS JOIN stack_stats AS v USING (stack_id))

-- name: edges_of_threads
(SELECT run_id, caller, callee, file, line, iif(v.calls IS NULL, NULL, w.calls) AS calls,
        nullif(w.total_ns, 0) AS total_ns, estimated, caller_id, callee_id, edge_id
 FROM (SELECT edge_id, sum(calls) AS calls, sum(total_ns) AS total_ns
       FROM thread_edges WHERE run_id = :run AND {threads} GROUP BY 1) AS w
 CROSS JOIN call_edges AS v USING (edge_id))

-- name: unsplit
NULL AS cpu_total_ns, NULL AS cpu_self_ns, NULL AS wait_total_ns, NULL AS wait_self_ns, NULL AS preempted_total_ns,
NULL AS preempted_self_ns, NULL AS blocked_total_ns, NULL AS blocked_self_ns

-- name: tree_of_threads
SELECT stack_id, sum(calls), sum(total_ns), sum(self_ns)
FROM thread_stacks WHERE run_id = :run AND {threads} GROUP BY 1

-- {none} is the idle time of a row that {idle} lacks: 0, or NULL in a run that was not sampled.
-- name: with_idle_time
(SELECT v.*, coalesce(i.total_ns, {none}) AS idle_total_ns, coalesce(i.self_ns, {none}) AS idle_self_ns,
        v.total_ns - coalesce(i.total_ns, 0) AS work_total_ns, v.{self} - coalesce(i.self_ns, 0) AS work_self_ns
 FROM {rows} AS v LEFT JOIN {idle} AS i ON i.id = v.{id})

-- name: with_idle_total
(SELECT v.*, coalesce(i.total_ns, {none}) AS idle_total_ns, v.total_ns - coalesce(i.total_ns, 0) AS work_total_ns
 FROM {rows} AS v LEFT JOIN {idle} AS i ON i.id = v.{id})

-- name: with_shares
(SELECT *, {shares} FROM {rows} WHERE {is_listed})

-- name: share
round(1.0 * {figure} / {whole}, 6) AS {part}_share

-- What was called but took no time that could be measured is still listed.
-- name: has_work
NOT (work_{part}_ns IS 0 AND coalesce(idle_{part}_ns, 0) > 0)

-- name: modules
(SELECT run_id, module, count(*) AS functions, sum(calls) AS calls, sum(self_ns) AS self_ns,
        max(self_estimated) AS self_estimated, sum(cpu_self_ns) AS cpu_self_ns, sum(wait_self_ns) AS wait_self_ns,
        sum(preempted_self_ns) AS preempted_self_ns, sum(blocked_self_ns) AS blocked_self_ns,
        sum(idle_self_ns) AS idle_self_ns, sum(work_self_ns) AS work_self_ns
 FROM {rows} WHERE {functions} GROUP BY module HAVING total(self_ns) > 0 OR sum(calls) > 0)

-- name: modules_of_metric
(SELECT run_id, module, count(*) AS functions, sum(calls) AS calls, sum(self_amount) AS self_amount, unit,
        CAST(round(sqrt(total(1.0 * self_error * self_error))) AS INTEGER) AS self_error {growth}
 FROM {rows} WHERE {functions} GROUP BY module HAVING max(self_amount != 0 {or_grew}) OR {is_default} AND sum(calls))

-- The outermost stacks' totals include the hooks' time. An import may have functions and no stacks.
-- name: whole
SELECT * FROM (
    SELECT sum(total_ns) AS ns, sum(wait_total_ns), sum(preempted_total_ns), max(estimated), 1 AS choice
    FROM stacks WHERE run_id = :run AND parent_id = 0 AND NOT has_only_metrics
    UNION ALL
    SELECT sum(self_ns), sum(wait_self_ns), sum(preempted_self_ns), max(self_estimated), 2
    FROM functions WHERE run_id = :run)
WHERE ns > 0 ORDER BY choice LIMIT 1

-- name: whole_of_threads
SELECT sum(total_ns), sum(wait_total_ns), sum(preempted_total_ns), max(estimated)
FROM thread_stats WHERE run_id = :run AND {threads}

-- name: is_imported
SELECT coalesce(imported_from, import_note) IS NOT NULL FROM runs WHERE id = :run

-- name: has_several_threads
SELECT max(total_ns) < 0.99 * sum(total_ns) FROM thread_stats WHERE run_id = :run AND {threads}
