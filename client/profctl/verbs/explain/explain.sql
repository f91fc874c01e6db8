-- A daemon may displace kept calls meanwhile.
-- name: begin
PRAGMA temp_store = MEMORY; BEGIN
