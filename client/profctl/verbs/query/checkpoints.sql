-- name: sites
(SELECT * FROM checkpoint_stats WHERE run_id = :run AND (:match IS NULL OR callee = :match OR callee GLOB :match))

-- What frees memory comes first, then what costs none, and then what saves most time for each byte.
-- name: best_first
SELECT * FROM {sites}
ORDER BY sign(extra_peak_bytes) NULLS LAST, 1.0 * saved_ns / max(extra_peak_bytes, 1) DESC, extra_peak_bytes, callee,
         file, line
LIMIT :limit

-- name: site
callee || coalesce(' at ' || file || coalesce(':' || line, ''), '') AS site

-- name: wrapped_sites
SELECT group_concat(site, ', ') FROM (SELECT {site} FROM ({rows}) WHERE may_have_wrapped)

-- name: count_where
SELECT count(*) FROM {sites} WHERE {condition}

-- name: lacks_bytes
tape_bytes IS NULL AND NOT may_have_wrapped

-- name: lacks_peak
NOT lost_track AND tape_bytes IS NOT NULL AND extra_peak_bytes IS NULL

-- name: lacks_plain_time
recompute_ns IS NULL AND snapshot_ns IS NOT NULL

-- name: peak
SELECT max(run_peak_bytes) FROM checkpoint_stats WHERE run_id = :run
