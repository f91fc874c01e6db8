-- The runs `r` of the JSON array :runs that reach into a time.
-- name: runs_in_time
r.id IN (SELECT value FROM json_each(:runs)) AND r.started_at_ns < :until AND r.started_at_ns + r.duration_ns > :since

-- name: with_their_watches
WITH named AS (SELECT * FROM run_records WHERE id IN (SELECT value FROM json_each('[' || :ids || ']')))
SELECT json_group_array(id) FROM run_records
WHERE (sample_event NOTNULL OR is_watched)
  AND (id IN (SELECT id FROM named) OR is_watched AND (label, host) IN (SELECT label, host FROM named WHERE is_watched))

-- name: gaps
SELECT started_at_ns + start_ns, started_at_ns + end_ns, cause FROM gaps JOIN run_records ON id = run_id
WHERE id = :run AND missing = 'samples' AND end_ns > start_ns
UNION ALL
SELECT started_at_ns, started_at_ns + pruned_until_ns, :pruned FROM run_records WHERE id = :run AND pruned_until_ns
ORDER BY 1

-- name: intervals
SELECT start_ns, end_ns, cpu_ns, preempted_ns, most_rss_bytes FROM activity
WHERE run_id = :run AND cpu_ns + coalesce(blocked_ns + preempted_ns, 1) > 0

-- name: runs
SELECT started_at_ns, started_at_ns + duration_ns, id, sample_rate_hz FROM run_records AS r WHERE {runs_in_time}

-- name: extent_of_watch
SELECT min(started_at_ns), max(started_at_ns + duration_ns) FROM run_records
WHERE id IN (SELECT value FROM json_each(:runs)) HAVING min(is_watched)
