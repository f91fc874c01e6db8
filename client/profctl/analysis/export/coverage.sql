-- name: has_counts
SELECT 1 FROM function_line_counts WHERE run_id = :run LIMIT 1

-- A function that has no calls gets the count of its first block.
-- name: records
SELECT * FROM (
    SELECT f.file, min(f.line), 0,
           sum(coalesce(nullif(f.calls, 0),
                        (SELECT count FROM blocks WHERE run_id = :run AND function_id = f.id ORDER BY address LIMIT 1), 0)),
           max(coalesce((SELECT max(line) FROM counted_lines
                         WHERE run_id = :run AND function_id = f.id AND file = f.file), 0)),
           coalesce(f.symbol, f.name) AS name
    FROM functions AS f WHERE run_id = :run AND line AND id IN (SELECT function_id FROM blocks WHERE run_id = :run)
    GROUP BY name, f.file
    UNION ALL
    SELECT file, line, 1, count, 0, '' FROM line_counts WHERE run_id = :run AND line
    UNION ALL
    SELECT file, line, 2, taken, not_taken, printf('%020d %020d', function_id, address)
    FROM branch_counts WHERE run_id = :run AND line)
WHERE file != ''
ORDER BY 1, 2, 3, 6
