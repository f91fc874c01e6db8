-- name: is_sampled
SELECT sample_event IS NOT NULL FROM runs WHERE id = :run

-- name: is_untimed
SELECT NOT is_timed FROM runs WHERE id = :run

-- name: is_untimed_import
SELECT NOT is_timed AND imported_from IS NOT NULL FROM runs WHERE id = :run

-- name: lacks_hooks
SELECT sample_event IS NULL AND imported_from IS NULL
       AND NOT EXISTS (SELECT 1 FROM function_stats WHERE run_id = :run)
       AND NOT EXISTS (SELECT 1 FROM gaps WHERE run_id = :run AND missing = 'calls')
       AND NOT EXISTS (SELECT 1 FROM filter_rules WHERE run_id = :run)
FROM runs WHERE id = :run

-- name: preemption
SELECT total({preempted}), total({cpu}) FROM {source}

-- name: has_any
SELECT 1 FROM {source} WHERE {figure} > 0 LIMIT 1
