-- name: frames
SELECT id, name, file, line, json_patch('{}', json_object('name', name, 'file', file, 'line', line))
FROM (SELECT 0 AS id, '[truncated]' AS name, NULL AS file, NULL AS line
      UNION ALL SELECT :hooks, '[hooks]', NULL, NULL
      UNION ALL SELECT id, name, file, line FROM functions WHERE run_id = :run)

-- name: amount
SELECT self_amount FROM metric_stacks WHERE run_id = :run AND metric_id = :metric AND stack_id = :stack
