-- name: services
WITH running AS (SELECT label AS name, max(id) AS id, duration_ns FROM run_records
                 WHERE is_watched AND NOT has_ended AND label NOTNULL GROUP BY label),
     named AS (SELECT * FROM watches WHERE kind != 'all' GROUP BY name)
SELECT name, coalesce(problem, kind || ' ' || target, 'part of all'),
       coalesce(r.id, (SELECT max(id) FROM run_records WHERE is_watched AND label = name AND samples)),
       processes, daemon_cpu_share, r.duration_ns
FROM (SELECT name FROM named UNION SELECT name FROM running)
LEFT JOIN named USING (name) LEFT JOIN running AS r USING (name)
ORDER BY name

-- name: latest_cpu
SELECT 1.0 * cpu_ns / (end_ns - start_ns) FROM activity WHERE run_id = :run AND end_ns = :now
