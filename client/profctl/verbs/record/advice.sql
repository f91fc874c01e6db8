-- name: time_of_samples
SELECT {count} * 1e9 / sample_rate_hz FROM runs
WHERE id = :run AND (SELECT count(calls) FROM function_stats WHERE run_id = :run)

-- name: samples
SELECT samples FROM runs WHERE id = :run

-- name: preemption
SELECT total(preempted_self_ns), total(cpu_self_ns + preempted_self_ns) FROM function_stats WHERE run_id = :run

-- name: overhead
SELECT overhead_ns FROM runs WHERE id = :run

-- name: has_filters
SELECT count(*) FROM filter_rules WHERE run_id = :run AND action = 'only'

-- name: most_called
SELECT f.name, 1.0 * calls / sum(calls) OVER (), file GLOB '*.[fF]' OR file GLOB '*.[fF][0-9][0-9]', m.path
FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id
WHERE f.run_id = :run AND calls ORDER BY calls DESC, f.name LIMIT 5

-- The number of processes, if no one of them had most of the CPU time.
-- name: processes_that_share_the_work
SELECT sum(processes) FROM process_commands WHERE run_id = :run
GROUP BY run_id HAVING sum(processes) > 2 AND 2 * max(cpu_ns / max(processes, 1)) < sum(cpu_ns)
