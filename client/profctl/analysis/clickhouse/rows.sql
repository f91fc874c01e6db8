-- name: create_table
DROP TABLE IF EXISTS temp.{table};
CREATE TEMP TABLE {table} ({columns})

-- name: column_names
SELECT name FROM pragma_table_info(:table)

-- name: insert_row
INSERT INTO temp.{table} ({columns}) VALUES ({values})
