-- name: were_pruned
SELECT 1 FROM runs
WHERE id = :run AND pruned_until_ns > 0 AND ended_at IS NOT NULL
      AND EXISTS (SELECT 1 FROM function_stats WHERE run_id = :run AND calls)
      AND NOT EXISTS (SELECT 1 FROM function_latency WHERE run_id = :run)

-- name: chosen
(SELECT * FROM {view} WHERE run_id = :run AND {is_named} AND {is_matched})

-- name: buckets
SELECT * FROM {source} ORDER BY function, function_id, low_ns, estimated LIMIT :limit

-- name: has_counted_calls
SELECT 1 FROM {source} WHERE estimated AND timed_calls NOT NULL LIMIT 1

-- name: is_partial
SELECT 1 FROM {source} WHERE estimated AND timed_share < 1 LIMIT 1

-- name: ranked
SELECT * FROM {source} ORDER BY {key} DESC, function, function_id LIMIT :limit

-- By default the likes of main come last, since a few calls have no tail. Just before them come those that mostly idle.
-- name: usual_key
calls >= 10 DESC,
function_id IN (SELECT id FROM idle_functions AS i JOIN functions AS f USING (id) WHERE 2 * i.total_ns > f.total_ns),
p99_ns

-- name: for_table
printf('%.3g%%', 100 * timed_share) AS timed

-- name: titles
SELECT function_id, l.function || coalesce(' at ' || file || ':' || line, '')
FROM ({rows}) AS l CROSS JOIN function_stats USING (function_id) LIMIT {most}

-- name: count
SELECT count(*) FROM {source}
