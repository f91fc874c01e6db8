-- name: allocators_for_table
estimated AND growth_bytes AS is_growth_estimated,
iif({key}_error, printf('%.*f%%', {key}_error * 10 < {key}, 100.0 * {key}_error / {key}), NULL) AS error_text {more}

-- name: line_for_table
, base_name(file) || ':' || line || ' in ' AS function_prefix

-- name: sizes
SELECT * FROM {source} ORDER BY high_bytes LIMIT :limit

-- name: has_heap
SELECT 1 FROM process_heap WHERE run_id = :run LIMIT 1

-- name: has_living
SELECT 1 FROM process_rss WHERE run_id = :run AND end_ns IS NULL LIMIT 1

-- name: processes
SELECT * FROM {source} ORDER BY coalesce(peak_rss_bytes, seen_peak_rss_bytes) DESC, peak_bytes DESC, pid LIMIT :limit

-- name: processes_for_table
{rss_peak}, iif(end_ns IS NULL, rss_bytes, NULL) AS living_rss
