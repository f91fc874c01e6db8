-- name: with_columns
SELECT *, {columns} FROM ({rows})

-- name: count
SELECT count(*) FROM {source}
