CREATE VIEW function_amounts AS  -- For an imported run in a unit that is not time: function_stats in that unit.
SELECT f.run_id, f.function_id, f.function, f.module, f.file, f.line, f.calls,
       a.total AS total_amount, a.self AS self_amount,
       (SELECT amount_unit FROM run_records WHERE id = f.run_id) AS unit  -- 'cycles' or 'counts'
FROM function_stats AS f JOIN amounts AS a ON a.run_id = f.run_id AND a.subject = 0 AND a.subject_id = f.function_id;

CREATE VIEW stack_amounts AS  -- The same for stack_stats.
SELECT s.run_id, s.stack_id, s.stack, s.calls, a.total AS total_amount, a.self AS self_amount,
       (SELECT amount_unit FROM run_records WHERE id = s.run_id) AS unit,
       s.parent_id, s.function_id
FROM stack_stats AS s JOIN amounts AS a ON a.run_id = s.run_id AND a.subject = 1 AND a.subject_id = s.stack_id;

CREATE VIEW edge_amounts AS  -- The same for call_edges.
SELECT e.run_id, e.caller, e.callee, e.file, e.line, e.calls, a.total AS total_amount,
       (SELECT amount_unit FROM run_records WHERE id = e.run_id) AS unit,
       e.caller_id, e.callee_id, e.edge_id
FROM call_edges AS e JOIN amounts AS a ON a.run_id = e.run_id AND a.subject = 2 AND a.subject_id = e.edge_id;
