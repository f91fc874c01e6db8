-- name: runs
SELECT id, host,
       (SELECT group_concat(action || ' ' || pattern, ', ') FROM filter_rules
        WHERE run_id = runs.id AND action != 'keep-all'),
       exit_status,
       iif(sample_event IS NULL, 0, 1e9 / sample_rate_hz),
       -- Preemption that is in a total but in no self time fell in the hooks.
       iif(overhead_ns, overhead_ns - (SELECT total((parent_id = 0) * preempted_total_ns - preempted_self_ns)
                                       FROM stacks WHERE run_id = runs.id), 0),
       EXISTS (SELECT 1 FROM functions WHERE run_id = runs.id AND wait_self_ns NOTNULL AND preempted_self_ns IS NULL),
       is_timed,
       (SELECT max(calls IS NOT NULL) FROM function_stats WHERE run_id = runs.id),
       was_paused, incomplete OR uncounted_calls > 0, ended_at IS NULL,
       -- Samples give the time of a process that was not counted, and hooks that of a run without samples.
       EXISTS (SELECT 1 FROM gaps WHERE run_id = runs.id
               AND iif(:compares_calls, missing = 'calls', missing != iif(sample_event IS NULL, 'samples', 'calls'))),
       imported_from IS NOT NULL,
       -- What one sample of an import stands for.
       coalesce(coalesce((SELECT 1.0 * amount FROM metrics WHERE run_id = runs.id AND is_default),
                         (SELECT total(self_ns) FROM functions WHERE run_id = runs.id)) / nullif(samples, 0),
                1e9 / clock_rate, 1),
       duration_ns
FROM runs WHERE id IN (SELECT value FROM json_each('[' || :ids || ']')) ORDER BY id

-- name: has_only_counts
SELECT imported_from IS NOT NULL AND NOT is_timed FROM runs WHERE id = :run
