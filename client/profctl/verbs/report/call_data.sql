-- name: make_table
CREATE TEMP TABLE shown_calls (id INTEGER PRIMARY KEY)

-- name: show_call
INSERT OR IGNORE INTO shown_calls (id) VALUES (:call)

-- name: choose_calls
-- A call that only waited for a core says little about the program, so those come last.
INSERT OR IGNORE INTO shown_calls (id)
SELECT id FROM (
    SELECT id, extra_ns, state,
           row_number() OVER (PARTITION BY function_id ORDER BY state IS 'preempted', extra_ns DESC) AS place
    FROM slow_calls WHERE run_id = :run AND duration_ns > 1.25 * typical_ns)
WHERE place <= :per_function ORDER BY state IS 'preempted', extra_ns DESC LIMIT :most

-- name: show_their_functions
INSERT OR IGNORE INTO shown_functions (id)
SELECT function_id FROM call_parts WHERE call_id IN shown_calls AND function_id NOT NULL

-- name: calls
SELECT c.id, pid, tid, substr(c.function, 1, 500) AS function, c.function_id, start_ns, duration_ns, c.estimated, state,
       tags, abridged, p50_ns AS typical_ns,
       (SELECT replace(substr(stack, -1000), ';', ' > ') FROM stack_stats WHERE stack_id = c.stack_id) AS stack
FROM call_log AS c LEFT JOIN function_latency AS l ON l.function_id = c.function_id
WHERE c.id IN shown_calls ORDER BY start_ns, duration_ns DESC

-- name: call_parts
SELECT call_id, part, parent_part, function_id, calls, total_ns, self_ns, estimated
FROM call_parts WHERE call_id IN shown_calls ORDER BY call_id, part

-- name: call_waits
SELECT call_id, part, state, lock, lock_kind, holder_function, holder_state, wait_ns
FROM call_waits WHERE call_id IN shown_calls

-- name: held_locks
-- A wait's holder is the thread that had the lock for most of it, so a call counts if it ran for most of the wait.
WITH overlaps AS (
    SELECT c.id AS call_id, w.lock_id, w.lock, w.duration_ns,
           min(c.start_ns + c.duration_ns, w.start_ns + w.duration_ns) - max(c.start_ns, w.start_ns) AS overlap_ns
    FROM call_log AS c JOIN lock_wait_log AS w ON w.pid = c.pid AND w.holder_tid = c.tid
    WHERE c.id IN shown_calls AND w.run_id = :run AND w.lock_kind != 'condition' AND w.holder_state != 'brief')
SELECT call_id, lock, count(*) AS waits, sum(overlap_ns) AS wait_ns
FROM overlaps WHERE 2 * overlap_ns > duration_ns GROUP BY call_id, lock_id ORDER BY call_id, wait_ns DESC

-- name: lock_waits
SELECT pid, tid, start_ns, duration_ns, lock, lock_kind, holder_function, holder_state
FROM lock_wait_log WHERE run_id = :run ORDER BY lock_kind = 'condition', duration_ns DESC LIMIT :most

-- name: threads
SELECT pid, tid, name FROM thread_stats WHERE run_id = :run
