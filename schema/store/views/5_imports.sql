CREATE VIEW function_amounts AS  -- function_stats with the default metric of an imported run whose figures are not time.
SELECT v.run_id, v.function_id, v.function, v.module, v.file, v.line, v.calls,
       coalesce(a.total_amount, 0) AS total_amount, coalesce(a.self_amount, 0) AS self_amount,
       m.unit  -- 'cycles' or 'counts'
FROM run_metrics AS m JOIN function_stats AS v ON v.run_id = m.run_id
LEFT JOIN metric_functions AS a ON (a.run_id, a.metric_id, a.function_id) = (m.run_id, m.id, v.function_id)
WHERE m.is_default;

CREATE VIEW stack_amounts AS  -- The same for stack_stats.
SELECT v.run_id, v.stack_id, v.stack, v.calls,
       coalesce(a.total_amount, 0) AS total_amount, coalesce(a.self_amount, 0) AS self_amount, m.unit,
       v.parent_id, v.function_id
FROM run_metrics AS m JOIN stack_stats AS v ON v.run_id = m.run_id
LEFT JOIN metric_stacks AS a ON (a.run_id, a.metric_id, a.stack_id) = (m.run_id, m.id, v.stack_id)
WHERE m.is_default;

CREATE VIEW edge_amounts AS  -- The same for call_edges.
SELECT v.run_id, v.caller, v.callee, v.file, v.line, v.calls, a.total_amount, m.unit, v.caller_id, v.callee_id, v.edge_id
FROM run_metrics AS m JOIN call_edges AS v ON v.run_id = m.run_id JOIN edges AS e ON e.id = v.edge_id
LEFT JOIN metric_edges AS a ON (a.run_id, a.metric_id, a.caller_id, a.callee_id, a.line, a.file)
                             = (m.run_id, m.id, e.caller_id, e.callee_id, e.line, e.file)
WHERE m.is_default;
