-- name: of_stacks
SELECT stack_id, coalesce(blocked_self_ns, wait_self_ns) FROM stack_intervals
WHERE run_id = :run AND end_ns > :since AND wait_self_ns

-- name: of_functions
SELECT function_id, coalesce(blocked_self_ns, wait_self_ns) FROM function_intervals
WHERE run_id = :run AND end_ns > :since AND wait_self_ns
