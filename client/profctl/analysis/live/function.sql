-- name: function
SELECT f.run_id, f.name, m.name, f.file, f.line, f.estimated,
       (SELECT calls FROM function_stats WHERE function_id = :function), l.p50_ns, l.p99_ns, f.max_ns, l.timed_share
FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id
LEFT JOIN (SELECT p50_ns, p99_ns, timed_share FROM function_latency WHERE function_id = :function) AS l
WHERE f.id = :function

-- name: in_run
SELECT other.id FROM functions AS own, functions AS other
WHERE own.id = :function AND other.run_id = :run AND other.name = own.name AND other.file IS own.file
      AND (SELECT name FROM modules WHERE id = other.module_id) IS (SELECT name FROM modules WHERE id = own.module_id)

-- name: called
SELECT function_id FROM function_stats WHERE run_id = :run AND function = :name AND module = :module AND calls
ORDER BY calls DESC LIMIT 1

-- name: why_untimed
SELECT iif(outcome = 'left', 'left alone: ', 'only counted: ') || reason FROM run_probes
WHERE run_id = :run AND outcome != 'timed' AND coalesce(function = :name, 1) LIMIT 1
