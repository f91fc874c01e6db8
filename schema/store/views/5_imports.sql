CREATE VIEW function_amounts AS  -- function_stats for an imported run whose figures are not time.
SELECT v.run_id, v.function_id, v.function, v.module, v.file, v.line, v.calls, f.total_amount, f.self_amount,
       r.amount_unit AS unit  -- 'cycles' or 'counts'
FROM function_stats AS v JOIN functions AS f ON f.id = v.function_id JOIN run_records AS r ON r.id = v.run_id
WHERE r.amount_unit IS NOT NULL;

CREATE VIEW stack_amounts AS  -- The same for stack_stats.
SELECT v.run_id, v.stack_id, v.stack, v.calls, s.total_amount, s.self_amount, r.amount_unit AS unit,
       v.parent_id, v.function_id
FROM stack_stats AS v JOIN stacks AS s ON s.id = v.stack_id JOIN run_records AS r ON r.id = v.run_id
WHERE r.amount_unit IS NOT NULL;

CREATE VIEW edge_amounts AS  -- The same for call_edges.
SELECT v.run_id, v.caller, v.callee, v.file, v.line, v.calls, nullif(e.total_amount, 0) AS total_amount,
       r.amount_unit AS unit, v.caller_id, v.callee_id, v.edge_id
FROM call_edges AS v JOIN edges AS e ON e.id = v.edge_id JOIN run_records AS r ON r.id = v.run_id
WHERE r.amount_unit IS NOT NULL;
