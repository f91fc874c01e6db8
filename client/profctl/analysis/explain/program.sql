-- name: run
SELECT is_timed, imported_from IS NOT NULL, is_watched,
       EXISTS (SELECT 1 FROM function_stats WHERE run_id = :run AND wait_self_ns NOTNULL)
FROM runs WHERE id = :run

-- name: waits
SELECT wait_id, stack_id, holder_stack_id, state, holder_state, lock_id, coalesce(lock, 'a lock'),
       lock_kind = 'condition', waits, wait_ns, coalesce(max_ns, wait_ns / waits), waiter_stack_id
FROM wait_stats WHERE run_id = :run
ORDER BY wait_ns DESC, wait_id
