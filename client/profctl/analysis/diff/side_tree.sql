-- name: function_amounts
SELECT function_id, total_amount, self_amount FROM {rows}

-- name: hooks_preemption
SELECT stack_id, sum(wait_ns) FROM wait_stats WHERE run_id = :run AND state = 'preempted' GROUP BY stack_id
