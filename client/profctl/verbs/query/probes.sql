-- name: probes
(SELECT * FROM probes WHERE run_id = :run AND (:match IS NULL OR is_named(:match, function, module)))

-- name: ranked
SELECT * FROM {probes} ORDER BY outcome = 'timed', outcome DESC, calls DESC, function LIMIT :limit
