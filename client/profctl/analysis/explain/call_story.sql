-- name: thread_name
SELECT name FROM thread_stats WHERE run_id = :run AND pid = :pid AND tid = :tid AND name NOTNULL

-- name: holds
SELECT lock, threads, wait_ns FROM call_holds WHERE call_id = :call ORDER BY wait_ns DESC
