-- name: run_of_uuid
SELECT id FROM run_records WHERE uuid = :uuid
