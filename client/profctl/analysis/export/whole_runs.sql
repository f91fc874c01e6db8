-- name: begin
BEGIN

-- name: prepare_copy
PRAGMA auto_vacuum = INCREMENTAL
