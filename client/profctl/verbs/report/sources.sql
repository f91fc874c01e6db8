-- name: functions_with_source
-- The first few of each metric, which may have no time, and then those with the most time.
WITH leaders AS (
    SELECT function_id
    FROM (SELECT function_id, row_number() OVER (PARTITION BY metric ORDER BY self_amount DESC) AS place
          FROM function_metrics WHERE run_id = :run AND self_amount)
    WHERE place <= :per_metric)
SELECT id FROM functions
WHERE run_id = :run AND line > 0
  AND (id IN leaders OR id IN (SELECT function_id FROM function_stats WHERE run_id = :run))
ORDER BY id IN leaders DESC, self_ns DESC, calls DESC
LIMIT :most
