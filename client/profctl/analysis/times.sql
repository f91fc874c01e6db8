-- name: is_sampled
SELECT sample_event NOTNULL FROM runs WHERE id = :run

-- name: has_unsplit_waiting
SELECT 1 FROM functions WHERE run_id = :run AND wait_self_ns NOTNULL AND preempted_self_ns IS NULL LIMIT 1
