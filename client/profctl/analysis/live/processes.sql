-- name: running_run
SELECT max(run_id) FROM (SELECT run_id, pid FROM thread_stats UNION ALL SELECT run_id, visible_pid FROM processes)
JOIN runs ON id = run_id
WHERE pid = :pid AND ended_at IS NULL

-- name: run_of_living
SELECT max(run_id) FROM processes WHERE state = 'running' AND visible_pid = :pid AND start_time = :start_time

-- name: any_run
SELECT max(run_id) FROM (SELECT run_id, pid FROM thread_stats UNION ALL SELECT run_id, visible_pid FROM processes)
WHERE pid = :pid

-- name: recently_seen
SELECT t.pid, r.started_at_ns + max(i.end_ns)
FROM run_records AS r JOIN thread_intervals AS i ON i.run_id = r.id JOIN threads AS t ON t.id = i.thread_id
WHERE r.id = :run AND i.end_ns > r.duration_ns - :recent_ns AND t.pid AND NOT r.was_merged AND r.host = :host
GROUP BY t.pid
