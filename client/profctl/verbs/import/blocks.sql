-- name: add_block
INSERT INTO blocks (run_id, function_id, address, file, line, col, count)
VALUES (:run, :function, :address, :file, :line, :column, :count)

-- name: add_lines
INSERT INTO counted_lines (run_id, function_id, line, file, count)
SELECT run_id, function_id, line, file, max(count) FROM blocks
WHERE run_id = :run AND line IS NOT NULL AND file IS NOT NULL
GROUP BY function_id, line, file
