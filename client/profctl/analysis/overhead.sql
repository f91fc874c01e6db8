-- With samples, both are CPU time: what the outermost stacks waited beyond all self times, they waited in the hooks.
-- Without samples, only the hooks saw the waits.
-- name: share
SELECT hooks_ns / (hooks_ns + own_ns) FROM (
    SELECT overhead_ns - (SELECT total((parent_id = 0) * wait_total_ns - wait_self_ns) FROM stacks WHERE run_id = :run)
               AS hooks_ns,
           (SELECT total(self_ns - coalesce(wait_self_ns, 0)) FROM functions WHERE run_id = :run)
           - (SELECT total(wait_ns) FROM waits WHERE run_id = :run AND sample_event IS NULL) AS own_ns
    FROM runs WHERE id = :run AND overhead_ns > 0)
