-- name: start_of_run
SELECT started_at_ns FROM run_records WHERE id = :run

-- name: compiled_files
-- Those that may hold the text of a file: its own unit, and then those of the functions that have lines in it.
WITH hosts AS (
    SELECT file FROM functions WHERE id IN (
        SELECT function_id FROM sampled_lines WHERE run_id = :run AND file = :file
        UNION SELECT function_id FROM counted_lines WHERE run_id = :run AND file = :file
        UNION SELECT function_id FROM metric_lines WHERE run_id = :run AND file = :file))
SELECT unit FROM (
    SELECT unit, 1 AS is_own FROM source_units WHERE run_id = :run AND file = :file
    UNION ALL
    SELECT coalesce((SELECT unit FROM source_units WHERE run_id = :run AND file = h.file), file), 0 FROM hosts AS h)
WHERE unit != :file GROUP BY 1 ORDER BY max(is_own) DESC, 1 LIMIT 8
