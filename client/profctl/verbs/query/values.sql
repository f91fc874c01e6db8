-- name: values
(SELECT * FROM value_stats WHERE run_id = :run AND (:match IS NULL OR name = :match OR name GLOB :match))

-- name: sorted
SELECT * FROM {values} ORDER BY name LIMIT :limit
