-- The runs with that label, unless the name was the run's id.
-- name: namesakes
SELECT count(*) FROM runs WHERE label = :name AND CAST(:run AS TEXT) != :name

-- name: has_no_processes
SELECT NOT EXISTS (SELECT 1 FROM processes WHERE state = 'running' AND run_id = :run)
