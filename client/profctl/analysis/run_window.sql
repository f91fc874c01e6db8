-- :runs are ids with commas between, and :since and :until are Unix times.

-- The pieces {chosen} and {in_window}, for a row of run_records. An import has no time of day.
-- name: chosen
id IN (SELECT value FROM json_each('[' || :runs || ']'))

-- name: in_window
imported_from IS NULL AND started_at_ns < :until AND started_at_ns + duration_ns >= :since

-- name: extent
SELECT min(started_at_ns), max(started_at_ns + duration_ns) FROM main.run_records WHERE {chosen}

-- name: chosen_in_window
SELECT id FROM main.run_records WHERE {chosen} AND {in_window} ORDER BY id

-- name: latest_in_window
SELECT max(id) FROM run_records WHERE {in_window}

-- How many other labels and runs without one there are, and the latest few of them.
-- name: others_in_window
SELECT count(*), group_concat(name, ', ') FILTER (WHERE place <= :most)
FROM (SELECT coalesce(label, id) AS name, row_number() OVER (ORDER BY max(id) DESC) AS place
      FROM run_records
      WHERE {in_window} AND NOT {chosen}
      GROUP BY 1
      ORDER BY place)

-- name: shared_label
SELECT iif(min(label) = max(label) AND count(label) = count(*), min(label), NULL) FROM main.run_records WHERE {chosen}

-- From the last end of all earlier runs to the next one's start.
-- name: holes
SELECT since, until
FROM (SELECT max(started_at_ns + duration_ns) OVER (ORDER BY started_at_ns
                                                    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS since,
             started_at_ns AS until
      FROM main.run_records
      WHERE {chosen})
WHERE until - since >= :shortest AND until > :since AND since < :until
ORDER BY since

-- A watch marks the time in which profd was away with a run that has a gap and no intervals, which no sum takes.
-- An empty window has a run only to show its kind, so there none counts as taken.
-- name: add_gaps_of_empty_runs
INSERT OR IGNORE INTO temp.run_gaps (run_id, missing, cause, start_ns, end_ns)
SELECT :sum_id, missing, cause,
       max(started_at_ns + start_ns, :since) - :start, min(started_at_ns + end_ns, :until) - :start
FROM main.run_gaps JOIN (SELECT id, started_at_ns FROM main.run_records WHERE {chosen}) ON id = run_id
WHERE id NOT IN (SELECT old FROM same_run_records WHERE NOT :is_empty)
  AND started_at_ns + end_ns > :since AND started_at_ns + start_ns < :until

-- name: are_all_imported
SELECT min(imported_from IS NOT NULL) FROM main.run_records WHERE {chosen}

-- name: summed_runs
SELECT old FROM same_run_records ORDER BY old

-- name: set_label
UPDATE temp.run_records SET label = :label

-- The connection remembers its window in a table of one row.
-- name: remember
CREATE TEMP TABLE run_window AS
SELECT :runs AS runs, :since AS since_ns, :until AS until_ns, :recorded AS recorded_ns, :caveats AS caveats

-- name: is_open
SELECT 1 FROM sqlite_temp_master WHERE name = 'run_window'

-- name: remembered_times
SELECT since_ns, until_ns, recorded_ns FROM run_window

-- name: remembered_runs
SELECT value FROM run_window, json_each('[' || runs || ']')

-- name: remembered_caveats
SELECT caveats FROM run_window
