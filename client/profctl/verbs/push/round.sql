-- name: runs_to_send
SELECT uuid FROM runs WHERE imported_from IS NULL

-- For ClickHouse: its newest snapshot of each of those runs, which are sent along as `held`.
-- name: server_cursors
SELECT run, at_ns, progress, named_functions, named_stacks
FROM profd_snapshots
WHERE run IN held
ORDER BY at_ns DESC, progress DESC
LIMIT 1 BY run

-- name: cursors_columns
run PRIMARY KEY, at_ns INT, progress INT, named_functions INT, named_stacks INT

-- name: forget_cursors
DELETE FROM cursors

-- The runs that are ahead of the server. :runs are ids with commas between, or NULL for all.
-- name: due_runs
SELECT id, at_ns, named_functions, named_stacks
FROM run_records AS r
JOIN runs AS v USING (id)
LEFT JOIN cursors AS c ON c.run = v.uuid
WHERE r.imported_from IS NULL
  AND (c.run IS NULL OR (r.duration_ns, {progress}) > (c.at_ns, c.progress))
  AND (:runs IS NULL OR id IN (SELECT value FROM json_each('[' || :runs || ']')))
ORDER BY id

-- name: count_imports
SELECT count(imported_from) FROM runs
