-- The long calls that were found among counted ones are slow calls, but are not among the timed ones.
-- name: buckets
SELECT (low_ns + high_ns) / 2, b.calls, b.estimated AND timed_calls NOT NULL, p50_ns, slow_ns, max_ns,
       l.estimated AND timed_share < 1
FROM function_latency AS l JOIN latency_buckets AS b USING (function_id)
WHERE function_id = :function
