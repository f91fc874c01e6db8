-- name: peak_rss
SELECT peak_rss_bytes FROM runs WHERE id = :run

-- name: is_of_heap
SELECT 1 FROM pragma_table_info('process_heap') WHERE name = :metric

-- name: exact_whole
SELECT {aggregate}({column}) FROM process_heap WHERE run_id = :run
HAVING count(*) AND NOT (:is_peak AND max(peak_estimated))

-- name: functions
SELECT function, module, file, self_amount, self_error FROM {rows} WHERE self_amount

-- name: has_gap
SELECT 1 FROM gaps WHERE run_id = :run AND missing = :missing
