-- name: is_of_fleet
SELECT count(DISTINCT host) > 1 OR max(id IN (SELECT run_id FROM run_tags)) FROM runs

-- name: has_rss
SELECT count(seen_peak_rss_bytes) FROM runs

-- name: latest
SELECT * FROM (SELECT * FROM runs ORDER BY id DESC LIMIT :limit) ORDER BY id

-- name: for_table
(SELECT group_concat(name || '=' || value) FROM run_tags WHERE run_id = id) AS tags, {rss_peak},
CASE WHEN ended_at IS NULL THEN 'running'
     WHEN incomplete THEN coalesce(exit_status || ', ', '') || 'incomplete'
     ELSE exit_status END AS outcome

-- name: count
SELECT count(*) FROM runs
