-- {runs} are the ids of the runs, with commas between, and {source} is as in sum.sql.

-- {lack} is one of the four conditions below.
-- name: runs_that_lack
SELECT id FROM main.run_records AS r WHERE id IN ({runs}) AND {lack} ORDER BY id

-- name: no_times
NOT is_timed

-- name: no_samples
sample_event IS NULL

-- name: no_calls
NOT EXISTS (SELECT 1 FROM main.functions WHERE run_id = r.id AND calls > 0)

-- name: no_counted_lines
NOT EXISTS (SELECT 1 FROM main.counted_lines WHERE run_id = r.id)

-- name: events_differ
SELECT count(DISTINCT sample_event) > 1 FROM main.run_records WHERE id IN ({runs})

-- name: units_differ
SELECT max(is_default) AND NOT EXISTS (SELECT 1 FROM temp.run_metrics WHERE is_default)
FROM main.run_metrics
WHERE run_id IN ({runs})

-- Only blocks are told apart by address.
-- name: builds_differ
SELECT max(shift) FROM same_functions WHERE new IN (SELECT function_id FROM temp.blocks)

-- One row for the metrics whose units differ, and one for those that only some runs have. Events and what stands in for
-- time have remarks of their own.
-- name: unshared_metrics
SELECT is_mixed, group_concat(name, ', ')
FROM (SELECT name, count(DISTINCT unit || rule) > 1 AS is_mixed
      FROM {source}run_metrics
      WHERE run_id IN ({runs}) AND part = 0
      GROUP BY name
      HAVING is_mixed OR count(*) < (SELECT count(*) FROM same_run_records) AND NOT max(is_default OR event NOTNULL))
GROUP BY is_mixed
