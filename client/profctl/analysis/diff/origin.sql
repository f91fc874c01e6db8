-- name: is_label
SELECT count(*) FROM runs WHERE label = :text

-- name: are_watched
SELECT min(is_watched) FROM runs WHERE id IN (SELECT value FROM json_each('[' || :ids || ']'))

-- name: begin_reading
PRAGMA temp_store = MEMORY; PRAGMA cache_size = -64000; BEGIN
