-- name: make_table
CREATE TEMP TABLE shown_calls (id INTEGER PRIMARY KEY)

-- name: show_call
INSERT OR IGNORE INTO shown_calls (id) VALUES (:call)

-- name: choose_calls
INSERT OR IGNORE INTO shown_calls (id) SELECT id FROM ranked_slow_calls WHERE NOT is_idle ORDER BY place LIMIT :most

-- name: show_their_functions
INSERT OR IGNORE INTO shown_functions (id)
SELECT function_id FROM call_parts WHERE call_id IN shown_calls AND function_id NOT NULL

-- name: calls
SELECT c.id, pid, tid, substr(c.function, 1, 500) AS function, c.function_id, start_ns, duration_ns, c.estimated, state,
       tags, abridged, p50_ns AS typical_ns,
       (SELECT replace(substr(stack, -1000), ';', ' > ') FROM stack_stats WHERE stack_id = c.stack_id) AS stack
FROM call_log AS c LEFT JOIN function_latency AS l ON l.function_id = c.function_id
WHERE c.id IN shown_calls ORDER BY (SELECT place FROM ranked_slow_calls WHERE id = c.id) NULLS LAST, c.id

-- name: call_parts
SELECT call_id, part, parent_part, function_id, calls, total_ns, self_ns, estimated
FROM call_parts WHERE call_id IN shown_calls ORDER BY call_id, part

-- name: call_waits
SELECT call_id, part, state, lock, lock_kind, holder_function, holder_state, wait_ns
FROM call_waits WHERE call_id IN shown_calls

-- name: held_locks
SELECT call_id, lock, waits, threads, wait_ns FROM call_holds WHERE run_id = :run AND call_id IN shown_calls
ORDER BY call_id, wait_ns DESC

-- name: lock_waits
SELECT pid, tid, start_ns, duration_ns, lock, lock_kind, holder_function, holder_state
FROM lock_wait_log WHERE run_id = :run ORDER BY lock_kind = 'condition', duration_ns DESC LIMIT :most

-- name: threads
SELECT pid, tid, name FROM thread_stats WHERE run_id = :run
