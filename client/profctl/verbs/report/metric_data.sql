-- {rows} is one of a metric's subqueries, from metric_rows() or totals_open().

-- name: choose_functions
INSERT OR IGNORE INTO shown_functions (id)
SELECT function_id FROM {rows} ORDER BY self_amount DESC, total_amount DESC, function_id LIMIT :most

-- name: functions
SELECT function_id AS id, self_amount AS self, total_amount AS total, self_error, total_error, {growth} AS growth
FROM {rows} ORDER BY self_amount DESC, total_amount DESC, function_id LIMIT :most

-- name: count
SELECT count(*) FROM {rows}

-- name: modules
SELECT module AS name, functions, self_amount AS self, self_error FROM {rows}

-- name: edges
SELECT caller_id, callee_id, base_name(file) AS file, line, total_amount AS total, total_error
FROM {rows} WHERE total_amount ORDER BY total DESC LIMIT :most

-- name: lines
SELECT function_id, line, self_amount AS self, self_error FROM {rows} ORDER BY self DESC LIMIT :most

-- name: start
SELECT started_at_ns FROM run_records WHERE id = :run

-- name: processes
SELECT pid, name, iif(end_ns IS NULL, rss_bytes, NULL) AS rss, {rss_peak}
FROM process_rss WHERE run_id = :run ORDER BY peak_rss DESC LIMIT :most
