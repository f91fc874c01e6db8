-- Whatever has to be sorted or summed first goes to disk once it outgrows the cache.
-- name: begin
PRAGMA temp_store = FILE;
BEGIN

-- name: run
SELECT is_timed, sample_event IS NOT NULL, (SELECT started_at_ns FROM run_records WHERE id = :run), duration_ns,
       json_quote(coalesce({shared_command}, label, ''))
FROM runs WHERE id = :run

-- Counted calls that have no stack would leave their functions with too few.
-- name: has_calls
SELECT sum(calls) > 0 AND sum(calls) <= (SELECT sum(calls) FROM stacks WHERE run_id = :run)
FROM functions WHERE run_id = :run

-- name: has_stacks
SELECT 1 FROM stacks WHERE run_id = :run AND (calls OR self_ns) LIMIT 1

-- name: has_estimated_times
SELECT 1 FROM function_stats WHERE run_id = :run AND self_estimated LIMIT 1

-- name: has_counted_functions
SELECT 1 FROM functions WHERE run_id = :run AND calls LIMIT 1
