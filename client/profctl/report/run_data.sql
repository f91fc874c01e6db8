-- name: functions_without_time
-- Those that only a metric shows, such as one that allocates and is too quick to be sampled.
SELECT f.id, substr(f.name, 1, 500) AS name, m.name AS module, f.file, f.line
FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id
WHERE f.id IN shown_functions AND NOT EXISTS (SELECT 1 FROM function_stats WHERE function_id = f.id)
