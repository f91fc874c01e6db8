-- name: list_of_views
SELECT 'the views are ' || group_concat(name, ', ') FROM (SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY name)

-- name: anything
SELECT 1
