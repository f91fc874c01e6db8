-- The rows of one metric. {id} is the metric's, and {growth} that of its growth in a window, or 0.
-- Where a metric stands in for time ({is_default}), whatever was called is listed, as it is for time.

-- name: metrics
SELECT name, unit, rule, id, amount, round(sqrt(abs(variance))), growth_id, growth, estimated, is_default, has_callers,
       has_stacks,
       rule != 'peak' OR amount = (SELECT coalesce(sum(self_amount), 0) FROM metric_stacks
                                   WHERE run_id = :run AND metric_id = m.id),
       event
FROM run_metrics AS m
LEFT JOIN (SELECT name, id AS growth_id, amount AS growth
           FROM run_metrics WHERE run_id = :run AND part = :growth_part) USING (name)
WHERE run_id = :run AND part = 0 AND {condition}
ORDER BY name IS NOT :name, id

-- name: is_peak_in_sum
SELECT 1 FROM main.run_metrics WHERE run_id IN (SELECT old FROM same_run_records) AND rule = 'peak' AND {is_named}

-- name: functions
SELECT t.run_id, t.id AS function_id, t.name AS function, o.name AS module, t.file, t.line, nullif(t.calls, 0) AS calls,
       iif({has_callers}, coalesce(a.total_amount, 0), NULL) AS total_amount,
       coalesce(a.self_amount, 0) AS self_amount,
       (SELECT unit FROM run_metrics WHERE id = {id}) AS unit,
       iif({has_callers}, CAST(round(sqrt(abs(coalesce(a.total_variance, 0)))) AS INTEGER), NULL) AS total_error,
       CAST(round(sqrt(abs(coalesce(a.self_variance, 0)))) AS INTEGER) AS self_error {total_growth} {self_growth}
FROM functions AS t
LEFT JOIN modules AS o ON o.id = t.module_id
LEFT JOIN metric_functions AS a ON a.run_id = {run} AND a.metric_id = {id} AND a.function_id = t.id
LEFT JOIN metric_functions AS g ON g.run_id = {run} AND g.metric_id = {growth} AND g.function_id = t.id
WHERE t.run_id = {run} AND ({has_callers} AND a.total_amount OR a.self_amount OR g.total_amount OR g.self_amount
                            OR {is_default} AND t.calls > 0)

-- name: stacks
SELECT t.run_id, t.id AS stack_id, (SELECT stack FROM stack_texts WHERE stack_id = t.id) AS stack,
       iif(t.has_only_metrics OR t.sampled AND t.calls = 0, NULL, t.calls) AS calls,
       coalesce(a.total_amount, 0) AS total_amount, coalesce(a.self_amount, 0) AS self_amount,
       (SELECT unit FROM run_metrics WHERE id = {id}) AS unit,
       nullif(t.parent_id, 0) AS parent_id, nullif(t.function_id, 0) AS function_id,
       CAST(round(sqrt(abs(coalesce(a.total_variance, 0)))) AS INTEGER) AS total_error,
       CAST(round(sqrt(abs(coalesce(a.self_variance, 0)))) AS INTEGER) AS self_error {total_growth} {self_growth}
FROM stacks AS t
LEFT JOIN metric_stacks AS a ON a.run_id = {run} AND a.metric_id = {id} AND a.stack_id = t.id
LEFT JOIN metric_stacks AS g ON g.run_id = {run} AND g.metric_id = {growth} AND g.stack_id = t.id
WHERE t.run_id = {run} AND ({has_callers} AND a.total_amount OR a.self_amount OR g.total_amount OR g.self_amount
                            OR {is_default} AND NOT t.has_only_metrics)

-- name: edges
SELECT {run} AS run_id, caller.name AS caller, callee.name AS callee, nullif(e.file, '') AS file,
       nullif(e.line, 0) AS line, iif(t.sampled AND t.calls = 0, NULL, t.calls) AS calls,
       iif({growth}, coalesce(a.total_amount, 0), nullif(a.total_amount, 0)) AS total_amount,
       (SELECT unit FROM run_metrics WHERE id = {id}) AS unit,
       nullif(e.caller_id, 0) AS caller_id, e.callee_id, t.id AS edge_id,
       CAST(round(sqrt(abs(coalesce(a.total_variance, 0)))) AS INTEGER) AS total_error {total_growth}
FROM (SELECT caller_id, callee_id, line, file FROM metric_edges
      WHERE run_id = {run} AND metric_id IN ({id}, {growth}) AND total_amount
      UNION SELECT caller_id, callee_id, line, file FROM edges WHERE run_id = {run} AND {is_default}) AS e
LEFT JOIN metric_edges AS a ON a.run_id = {run} AND a.metric_id = {id}
    AND (a.caller_id, a.callee_id, a.line, a.file) = (e.caller_id, e.callee_id, e.line, e.file)
LEFT JOIN metric_edges AS g ON g.run_id = {run} AND g.metric_id = {growth}
    AND (g.caller_id, g.callee_id, g.line, g.file) = (e.caller_id, e.callee_id, e.line, e.file)
LEFT JOIN edges AS t ON t.run_id = {run}
    AND (t.caller_id, t.callee_id, t.line, t.file) = (e.caller_id, e.callee_id, e.line, e.file)
JOIN functions AS callee ON callee.id = e.callee_id
LEFT JOIN functions AS caller ON caller.id = e.caller_id

-- name: lines
SELECT run_id, file, line, function, self_amount, unit, function_id, self_error FROM line_metrics
WHERE run_id = {run} AND metric = (SELECT name FROM run_metrics WHERE id = {id})

-- name: without_lines
SELECT amount - (SELECT coalesce(sum(self_amount), 0) FROM metric_lines WHERE run_id = :run AND metric_id = :id)
FROM run_metrics WHERE run_id = :run AND id = :id

-- name: was_recorded
SELECT imported_from IS NULL FROM runs WHERE id = :run
