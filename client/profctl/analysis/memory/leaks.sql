-- name: metric_id
SELECT id FROM main.run_metrics WHERE run_id = :run AND name = :name AND part = 0

-- Also the intervals after the window, since their changes must be taken off what is held now.
-- name: changes
SELECT start_ns, end_ns, middle_at_ns >= :until AS is_later,
       (SELECT packed FROM main.interval_metrics WHERE interval_id = i.id AND metric_id = :metric)
FROM main.intervals AS i
WHERE run_id = :run AND middle_at_ns >= :since
ORDER BY start_ns

-- name: held_now
SELECT s.id, function_id, self_amount
FROM main.stacks AS s LEFT JOIN main.metric_stacks AS a ON a.run_id = :run AND metric_id = :metric AND stack_id = s.id
WHERE s.run_id = :run
ORDER BY s.id
