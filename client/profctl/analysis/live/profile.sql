-- name: functions
SELECT function_id, :function, function, estimated, self_estimated,
       total_ns, self_ns, coalesce(blocked_self_ns, wait_self_ns), preempted_self_ns, calls
FROM function_stats WHERE {condition}

-- name: has_changed
function_id IN (SELECT function_id FROM function_intervals WHERE run_id = :run AND end_ns >= :since)

-- name: is_of_run
run_id = :run

-- name: functions_of_metric
SELECT function_id, :function, function, total_error > 0, self_error > 0, total_amount, self_amount, NULL, NULL, NULL
FROM {functions}

-- The callees are found by edge_id, for the sake of an index.
-- name: relatives
SELECT caller_id, :caller, caller, max(estimated), 0, sum(total_ns), NULL, NULL, NULL, sum(calls) FROM call_edges
WHERE run_id = :run AND callee_id = :focus AND caller IS NOT NULL
GROUP BY caller_id
UNION ALL
SELECT callee_id, :callee, callee, max(estimated), 0, sum(total_ns), NULL, NULL, NULL, sum(calls) FROM call_edges
WHERE run_id = :run AND edge_id IN (SELECT id FROM edges WHERE run_id = :run AND caller_id = :focus)
GROUP BY callee_id

-- name: relatives_of_metric
SELECT caller_id, :caller, caller, max(total_error) > 0, 0, sum(total_amount), NULL, NULL, NULL, NULL FROM {edges}
WHERE callee_id = :focus AND caller IS NOT NULL
GROUP BY caller_id
UNION ALL
SELECT callee_id, :callee, callee, max(total_error) > 0, 0, sum(total_amount), NULL, NULL, NULL, NULL FROM {edges}
WHERE caller_id = :focus
GROUP BY callee_id

-- name: latest_span
SELECT :now - min(start_ns) FROM intervals WHERE run_id = :run AND end_ns > :since

-- name: latest_figures
SELECT function_id, total_ns, self_ns, coalesce(blocked_self_ns, wait_self_ns), preempted_self_ns, calls
FROM function_intervals WHERE run_id = :run AND end_ns > :since

-- name: end_of_intervals
SELECT end_ns FROM intervals WHERE run_id = :run ORDER BY start_ns DESC LIMIT 1
