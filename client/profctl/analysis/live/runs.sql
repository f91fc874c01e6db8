-- The pid leaves out the recorder.
-- name: runs
SELECT id, (SELECT visible_pid FROM processes WHERE state = 'running' AND run_id = r.id
            AND (is_root OR region != r.uuid) ORDER BY id LIMIT 1),
       r.duration_ns, r.overhead_ns, r.pruned_until_ns, (started_at_ns + r.duration_ns) / 1000,
       coalesce(r.exit_status, -1), NOT has_ended, r.is_timed, r.sample_event IS NOT NULL, runs.incomplete,
       r.was_paused, r.label, r.command, r.is_watched AND r.label NOTNULL,
       iif(has_ended, 0, (SELECT sum(rss_bytes) FROM process_rss WHERE run_id = r.id AND end_ns IS NULL)),
       coalesce(runs.peak_rss_bytes, runs.seen_peak_rss_bytes), runs.peak_rss_bytes IS NULL
FROM run_records AS r JOIN runs USING (id)
WHERE id IN (SELECT run_id FROM processes WHERE state = 'running' UNION SELECT :also
             UNION SELECT * FROM (SELECT id FROM run_records ORDER BY id DESC LIMIT :most))
ORDER BY has_ended, id DESC

-- name: has_ended
SELECT ended_at NOTNULL FROM runs WHERE id = :run

-- name: has_functions
SELECT 1 FROM function_stats WHERE run_id = :run LIMIT 1

-- name: duration
SELECT duration_ns FROM runs WHERE id = :run

-- name: latest
SELECT max(id) FROM run_records

-- name: of_process
SELECT min(run_id) FROM processes WHERE pid = :pid AND run_id > :after
