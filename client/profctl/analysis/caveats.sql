-- The first pieces are each a figure of a row of `runs`.
-- name: figure
SELECT {figure} FROM runs WHERE id = :run

-- name: percent_without_hooks
(SELECT round(100 * total(cpu_self_ns * (calls IS NULL)) / total(cpu_self_ns)) FROM function_stats
 WHERE run_id = :run GROUP BY run_id HAVING count(calls) AND count(self_ns) = count(*))

-- name: functions_without_time
is_timed * (SELECT count(*) FROM functions WHERE run_id = :run AND calls > 0 AND estimated AND total_ns IS NULL)

-- name: has_too_many_stacks
EXISTS (SELECT 1 FROM stacks
        WHERE run_id = :run AND parent_id = 0 AND function_id = 0 AND calls = 0 AND NOT sampled AND NOT has_only_metrics)

-- name: was_only_counted
NOT is_timed AND imported_from IS NULL

-- Where a seccomp filter was the cause, the run's gap says so.
-- name: uncounted_for_memory
uncounted_calls
* (NOT EXISTS (SELECT 1 FROM gaps WHERE run_id = :run AND missing = 'calls' AND instr(cause, '(seccomp)')))

-- name: uncounted_for_seccomp
uncounted_calls * EXISTS (SELECT 1 FROM gaps WHERE run_id = :run AND missing = 'calls' AND instr(cause, '(seccomp)'))

-- name: is_incomplete_without_gaps
incomplete AND NOT EXISTS (SELECT 1 FROM gaps WHERE run_id = :run)

-- name: is_running
ended_at IS NULL

-- name: overhead
overhead_ns * is_timed

-- name: rules
SELECT '--' || action || ' ' || quote(pattern) FROM filter_rules WHERE run_id = :run AND action != 'keep-all'

-- name: started_at
SELECT started_at_ns FROM run_records WHERE id = :run

-- name: gaps
SELECT missing, cause, count(*), min(start_ns), max(end_ns) FROM gaps WHERE run_id = :run GROUP BY missing, cause

-- name: import
SELECT coalesce(imported_from, 'several formats') || coalesce(': ' || import_note, '') FROM runs
WHERE id = :run AND coalesce(imported_from, import_note) IS NOT NULL

-- name: warnings
SELECT 'sampling: ' || sampling_note FROM runs WHERE id = :run AND sampling_note != ''
UNION ALL
SELECT 'warning: --' || action || ' ' || quote(pattern)
       || ' matched no function that ran; check its spelling, and that the code has hooks'
FROM filter_rules WHERE run_id = :run AND NOT matched
