-- name: extent
SELECT min(started_at_ns), max(started_at_ns + duration_ns) FROM run_records
WHERE id IN (SELECT value FROM json_each('[' || :ids || ']'))

-- name: name
SELECT CASE WHEN count(label) = count(*) AND count(DISTINCT label) = 1 AND (count(*) > 1 OR is_watched) THEN label
            WHEN count(*) = 1 THEN 'run ' || id
            ELSE count(*) || ' runs' END
FROM run_records WHERE id IN (SELECT value FROM json_each('[' || :ids || ']'))

-- name: open_gaps
SELECT DISTINCT cause FROM run_records AS r JOIN gaps ON run_id = r.id
WHERE {runs_in_time} AND missing = 'samples' AND end_ns IS NULL
