-- name: rows
SELECT run_id, program, command, processes, cpu_ns, cpu_share, pid {for_table} FROM {source}
ORDER BY cpu_ns DESC, processes DESC, title LIMIT :limit

-- name: table_columns
, title

-- name: has_folded_rows
SELECT max(command IS NULL AND processes > 1) FROM {source}
