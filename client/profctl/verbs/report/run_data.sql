-- name: choose_functions
INSERT OR IGNORE INTO shown_functions (id)
SELECT function_id FROM shown_stacks WHERE function_id IS NOT NULL
UNION SELECT * FROM (SELECT function_id FROM function_stats WHERE run_id = ? ORDER BY self_ns DESC, calls DESC LIMIT ?)

-- name: functions
SELECT f.function_id AS id, substr(f.function, 1, 500) AS name, f.module, f.file, f.line, f.calls, f.total_ns, f.self_ns,
       f.wait_self_ns AS wait_ns, f.blocked_self_ns AS blocked_ns, f.preempted_self_ns AS preempted_ns, f.max_ns,
       f.estimated, f.self_estimated, p50_ns, p90_ns, p99_ns, p999_ns, timed_calls
FROM function_stats AS f LEFT JOIN function_latency AS l ON l.function_id = f.function_id
WHERE f.function_id IN shown_functions ORDER BY f.self_ns DESC, f.calls DESC

-- name: edges
SELECT caller_id, callee_id, replace(file, rtrim(file, replace(file, '/', '')), '') AS file, line, calls, total_ns,
       estimated
FROM call_edges WHERE run_id = ? AND callee_id IN shown_functions ORDER BY total_ns DESC, calls DESC LIMIT ?

-- name: functions_without_time
-- Those that only a metric shows, such as one that allocates and is too quick to be sampled.
SELECT f.id, substr(f.name, 1, 500) AS name, m.name AS module, f.file, f.line
FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id
WHERE f.id IN shown_functions AND NOT EXISTS (SELECT 1 FROM function_stats WHERE function_id = f.id)
