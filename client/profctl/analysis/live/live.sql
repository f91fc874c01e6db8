-- name: begin
BEGIN
