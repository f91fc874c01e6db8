-- name: begin
BEGIN

-- name: next_run
SELECT min(id) FROM run_records WHERE id > :after
