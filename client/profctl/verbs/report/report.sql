-- name: begin
-- One transaction, so that all of a live run's figures are of one moment.
PRAGMA temp_store = MEMORY; PRAGMA cache_size = -64000; BEGIN
