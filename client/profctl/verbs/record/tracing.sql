-- name: untraced_modules
SELECT module, reason FROM probes WHERE run_id = :run AND function IS NULL

-- name: has_fileless_code
SELECT count(*) FROM function_stats WHERE run_id = :run AND (module = '[jit]' OR function = '[unknown]' AND self_ns > 1e7)

-- name: outcomes
SELECT total(outcome = 'timed'), total(outcome = 'counted'), total(outcome = 'left')
FROM run_probes WHERE run_id = :run AND function IS NOT NULL
GROUP BY run_id

-- name: untimed_functions
SELECT function, iif(outcome = 'left', 'left alone', 'only counted'), reason
FROM run_probes WHERE run_id = :run AND function != '_start' AND outcome != 'timed'
