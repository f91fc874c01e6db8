-- name: functions
SELECT f.id, f.name, m.name, f.file, iif(f.sampled AND f.calls = 0, NULL, f.calls), f.estimated,
       f.total_ns, f.wait_total_ns, f.preempted_total_ns, f.self_ns, f.wait_self_ns, f.preempted_self_ns
FROM {schema}functions AS f LEFT JOIN {schema}modules AS m ON m.id = f.module_id
WHERE {condition}
ORDER BY f.id

-- name: of_run
f.run_id = :run

-- name: of_hidden_stacks
f.id IN (SELECT function_id FROM main.stacks WHERE run_id = :run AND wait_total_ns > coalesce(preempted_total_ns, 0))

-- Ids put parents first.
-- name: stacks
SELECT stack_id, parent_id, function_id, calls, estimated, self_estimated,
       total_ns, wait_total_ns, preempted_total_ns, self_ns, wait_self_ns, preempted_self_ns
FROM {schema}stack_stats
WHERE run_id = :run AND (NOT :only_blocked OR wait_total_ns > coalesce(preempted_total_ns, 0))
ORDER BY stack_id

-- In a damaged file, a stack with the id 0 would be its own callee.
-- name: callees
SELECT id, parent_id, function_id, iif(has_only_metrics OR sampled AND calls = 0, NULL, calls), estimated, self_estimated,
       total_ns, wait_total_ns, preempted_total_ns, self_ns, wait_self_ns, preempted_self_ns
FROM stacks WHERE run_id = :run AND parent_id = :caller AND id != 0
ORDER BY function_id

-- name: has_hooks
SELECT overhead_ns > 0 FROM run_records WHERE id = :run

-- name: metric_stacks
SELECT stack_id, parent_id, function_id, calls, total_error > 0, self_error > 0,
       total_amount, total_error, {total_growth}, self_amount, self_error, {self_growth}
FROM {rows}
ORDER BY stack_id
