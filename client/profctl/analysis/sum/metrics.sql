-- A parent's id is lower than its child's. Any other is taken for the root, so that a damaged file makes no circle.
-- name: stack
SELECT parent_id * (parent_id < id), function_id FROM main.stacks WHERE id = :id

-- {intervals} is one of the two below.
-- name: changes
SELECT packed FROM main.interval_metrics WHERE interval_id IN ({intervals}) AND metric_id = :metric

-- name: intervals_inside
SELECT id FROM cut_intervals WHERE run_id = :run

-- name: intervals_after
SELECT id FROM main.intervals
WHERE run_id = :run AND id NOT IN (SELECT id FROM cut_intervals)
  AND start_ns >= (SELECT until_ns FROM cut_spans WHERE run = :run)

-- name: add_to_function
INSERT INTO cut_metric_functions (run_id, metric_id, function_id, total_amount, self_amount, self_variance)
VALUES (:run, :metric, :function, 0, :amount, :variance)
ON CONFLICT DO UPDATE SET self_amount = self_amount + :amount, self_variance = self_variance + :variance

-- name: latest_levels
SELECT stack_id, self_amount, self_variance
FROM main.metric_stacks
WHERE run_id = :run AND metric_id = :metric AND self_amount

-- These two tables only carry a wish to the window that the connection opens later.
-- name: want_metric
CREATE TEMP TABLE wanted_metric AS SELECT :name AS name

-- name: want_no_stacks
CREATE TEMP TABLE unwanted_stacks (unused)

-- name: has_table
SELECT 1 FROM sqlite_temp_master WHERE name = :table

-- name: wanted_metric
SELECT name FROM wanted_metric

-- If no metric has the name, all stay, so that an error can list them.
-- name: drop_unwanted
DELETE FROM cut_run_metrics
WHERE :name IS NULL OR {is_named} IS NOT 1 AND EXISTS (SELECT 1 FROM cut_run_metrics WHERE {is_named})

-- A level gets a second row for its growth, whose id is the negative of its own.
-- name: list_metrics
INSERT INTO cut_run_metrics (id, run_id, name, part, unit, rule, event, has_callers, has_stacks, estimated)
SELECT iif(value, -m.id, m.id), run_id, name, value, unit, rule, event, has_callers, has_stacks, estimated
FROM main.run_metrics AS m, json_each(json_array(0, :growth_part))
WHERE run_id IN (SELECT id FROM cut_run_records) AND part = 0 AND has_stacks
  AND (rule = 'level' OR rule = 'sum' AND value = 0)

-- name: metrics_to_cut
SELECT run_id, id, rule = 'level' FROM cut_run_metrics WHERE part = 0 AND run_id IN (SELECT run FROM cut_spans)
