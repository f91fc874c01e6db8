-- name: set_samples
UPDATE run_records SET samples = :samples WHERE id = :run
