CREATE VIEW probes AS  -- One row for each function that --trace or --capture chose, whether or not it ran.
SELECT p.run_id, p.module,
       coalesce(f.name, p.function) AS function,  -- NULL if the row is for a whole module
       p.outcome,  -- 'timed' (as far as --overhead allows), 'counted' (and never timed) or 'left' (and only sampled)
       p.reason,   -- why it is not timed
       CASE WHEN p.outcome != 'left' THEN coalesce(f.calls, 0) END AS calls,
       f.id AS function_id
FROM run_probes AS p
LEFT JOIN functions AS f ON f.run_id = p.run_id AND f.address = p.address AND p.function IS NOT NULL
    AND f.module_id IN (SELECT id FROM modules WHERE name = p.module);
