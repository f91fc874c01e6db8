-- name: long_calls
SELECT sum(b.calls), min(low_ns) FROM function_latency JOIN latency_buckets AS b USING (function_id)
WHERE function_id = :function AND b.estimated AND timed_calls NOT NULL GROUP BY function_id

-- name: row
SELECT :low AS low_ns, :high AS high_ns, :calls AS calls, :bar AS bar,
       estimated AND timed_calls IS NULL AND :calls AS estimated
FROM function_latency WHERE function_id = :function
