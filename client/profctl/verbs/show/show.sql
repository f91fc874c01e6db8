-- A daemon may displace the call meanwhile.
-- name: begin
PRAGMA temp_store = MEMORY; BEGIN

-- name: run_of_call
SELECT run_id FROM call_log WHERE id = :call

-- name: last_call
SELECT seq FROM sqlite_sequence WHERE name = 'kept_calls'

-- A row for each part, followed by one for each of its waits.
-- name: rows
WITH found AS (
    SELECT 'part' AS kind, part, parent_part, function, calls, total_ns, self_ns, estimated, NULL AS state, NULL AS waits,
           NULL AS wait_ns, NULL AS lock, NULL AS lock_kind, NULL AS holder_function, NULL AS holder_state
    FROM call_parts WHERE call_id = :call
    UNION ALL
    SELECT 'wait', part, NULL, function, NULL, NULL, NULL, NULL, state, waits, wait_ns, lock, lock_kind, holder_function, holder_state
    FROM call_waits WHERE call_id = :call)
SELECT c.run_id, c.id AS call_id, r.*, c.pid, c.tid, c.start_ns, c.duration_ns,
       (SELECT p50_ns FROM function_latency WHERE function_id = c.function_id) AS typical_ns, c.abridged,
       (SELECT stack FROM stack_stats WHERE stack_id = c.stack_id) AS stack, c.tags,
       (SELECT lock FROM call_holds WHERE call_id = :call ORDER BY wait_ns DESC) AS held_lock
FROM call_log AS c, found AS r
WHERE c.id = :call
ORDER BY r.part, r.kind, r.wait_ns DESC
