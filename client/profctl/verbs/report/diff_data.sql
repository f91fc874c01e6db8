-- name: command
SELECT {command} FROM runs WHERE id = :run
