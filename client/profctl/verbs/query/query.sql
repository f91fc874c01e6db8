-- name: latest_run_of_process
SELECT max(run_id) FROM thread_stats WHERE pid = :pid

-- name: label_if_watched
SELECT iif(is_watched, coalesce(label, id), id) FROM runs WHERE id = :run

-- name: is_watch
SELECT max(is_watched) FROM runs WHERE label = :label

-- name: hide_other_runs
CREATE TEMP VIEW runs AS SELECT * FROM main.runs WHERE id IN ({runs})

-- One transaction, so that rows and remarks are of one moment.
-- name: begin
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -64000;
BEGIN;
