-- name: is_watched
SELECT is_watched FROM run_records WHERE id = :run
