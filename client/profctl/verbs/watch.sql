-- name: count
SELECT count(*) FROM watches

-- name: all_columns
SELECT * FROM watches ORDER BY name

-- name: table
SELECT iif(daemon_cpu_share IS NULL, '-', printf('%.2f%%', 100 * daemon_cpu_share)) AS cost, processes, threads, name,
       trim(kind || ' ' || target) || iif(is_in_settings, ', from the settings', '') AS watches
FROM watches ORDER BY name

-- name: problems
SELECT name, problem FROM watches WHERE problem NOT NULL
