-- name: known_functions
(SELECT f.run_id, f.id AS function_id, f.name AS function, f.file, m.name AS module,
        coalesce(f.total_ns, f.calls) AS weight
 FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id
 WHERE f.id IN (SELECT function_id FROM function_stats WHERE function_id = f.id)
       OR EXISTS (SELECT 1 FROM run_metrics AS k CROSS JOIN metric_functions AS a
                  ON a.run_id = k.run_id AND metric_id = k.id AND function_id = f.id WHERE k.run_id = f.run_id)
       OR EXISTS (SELECT 1 FROM blocks WHERE run_id = f.run_id AND function_id = f.id))

-- name: all_functions
SELECT function_id, weight, function, file, module FROM {known} WHERE run_id = :run

-- The first place that leaves no more namesakes than its module and file do together.
-- name: places
SELECT function_id,
       CASE WHEN module NOTNULL AND in_module = alike THEN module
            WHEN in_base_name = in_file AND in_file < namesakes THEN base_name(file)
            WHEN in_file < namesakes THEN file
            ELSE module END
FROM (SELECT *, count(*) OVER (PARTITION BY function) AS namesakes,
             count(*) OVER (PARTITION BY function, module) AS in_module,
             iif(file NOTNULL, count(*) OVER (PARTITION BY function, file), NULL) AS in_file,
             count(*) OVER (PARTITION BY function, base_name(file)) AS in_base_name,
             count(*) OVER (PARTITION BY function, module, file) AS alike
      FROM {known}
      WHERE run_id = :run
            AND function IN (SELECT name FROM functions WHERE run_id = :run GROUP BY name HAVING count(*) > 1))
WHERE alike < namesakes
