-- name: has_any
SELECT 1 FROM call_log WHERE run_id = :run UNION ALL SELECT 1 FROM lock_wait_log WHERE run_id = :run LIMIT 1

-- name: names
SELECT json_quote(name), pid, tid FROM thread_stats WHERE run_id = :run AND tid AND name IS NOT NULL
UNION ALL
SELECT json_quote(name), pid, NULL FROM thread_stats WHERE run_id = :run AND tid = pid AND name IS NOT NULL

-- json_patch() drops what is null.
-- name: calls
SELECT json_quote(function), pid, tid,
       iif((SELECT module FROM function_stats WHERE function_id = c.function_id) = '[region]', 'region', 'call'),
       start_ns, duration_ns,
       json_patch('{}', json_object('call_id', id, 'mostly', state, 'estimated', nullif(estimated, 0), 'tags', json(tags)))
FROM call_log AS c WHERE run_id = :run
ORDER BY start_ns, duration_ns DESC

-- name: lock_waits
SELECT json_quote('waiting for ' || lock), pid, tid, 'lock', start_ns, duration_ns,
       json_patch('{}', json_object('kind', lock_kind, 'holder_tid', holder_tid, 'holder_function', holder_function,
                                    'holder_state', holder_state))
FROM lock_wait_log WHERE run_id = :run

-- name: kept_calls
SELECT count(*) FROM call_log WHERE run_id = :run

-- name: made_calls
SELECT sum(calls) FROM function_stats WHERE run_id = :run
