-- name: rows
SELECT run_id, program, command, processes, cpu_ns, round(100 * cpu_share, 2) AS cpu_percent, pid {for_table} FROM {source}
ORDER BY cpu_ns DESC, processes DESC, title LIMIT :limit

-- name: table_columns
, cpu_share, title

-- name: has_folded_rows
SELECT max(command IS NULL AND processes > 1) FROM {source}
