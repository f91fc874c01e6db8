-- name: has_gaps
SELECT count(*) FROM gaps
