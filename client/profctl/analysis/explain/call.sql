-- name: call
SELECT pid, tid, start_ns, duration_ns, stack_id, estimated, abridged, coalesce(tags, '{}'), state
FROM call_log WHERE id = :call

-- name: parts
SELECT parent_part, function_id, stack_id, calls, total_ns, self_ns, estimated
FROM call_parts WHERE call_id = :call ORDER BY part

-- name: waits
SELECT part, wait_id, waits, wait_ns, stack_id FROM call_waits WHERE call_id = :call ORDER BY wait_ns DESC
