CREATE VIEW metrics AS  -- One row for each thing other than time that a run measures by stack.
SELECT run_id,
       name AS metric,  -- such as allocated_bytes or page_faults
       unit,            -- such as bytes or count
       rule,            -- 'sum' adds up; 'level' is what is held now, or was at the end; 'peak' is the most in one process
       amount,          -- of the whole run
       CAST(round(sqrt(abs(variance))) AS INTEGER) AS error,  -- its standard error; 0 if it is exact
       estimated,       -- 1 if some of its amounts come from samples
       has_callers,     -- 0 if only the innermost function of each stack is known
       has_stacks,      -- 0 if only functions have amounts, as the events in a file of the first release do
       is_default,      -- 1 if it stands in for time in an imported run
       id AS metric_id
FROM run_metrics WHERE part = 0;

CREATE VIEW function_metrics AS  -- One row per metric and function that has some of it.
SELECT m.run_id, m.name AS metric, a.function_id, f.name AS function, o.name AS module, f.file, f.line,
       iif(m.has_callers, a.total_amount, NULL) AS total_amount,  -- with its callees
       a.self_amount,
       iif(m.has_callers, CAST(round(sqrt(abs(a.total_variance))) AS INTEGER), NULL) AS total_error,  -- standard errors
       CAST(round(sqrt(abs(a.self_variance))) AS INTEGER) AS self_error,
       m.unit
FROM run_metrics AS m JOIN metric_functions AS a ON a.run_id = m.run_id AND a.metric_id = m.id
JOIN functions AS f ON f.id = a.function_id LEFT JOIN modules AS o ON o.id = f.module_id
WHERE m.part = 0 AND (m.has_callers AND a.total_amount OR a.self_amount);

CREATE VIEW stack_metrics AS  -- The same for stacks. Those that no time was spent in are not in stack_stats.
SELECT m.run_id, m.name AS metric, a.stack_id, (SELECT stack FROM stack_texts WHERE stack_id = a.stack_id) AS stack,
       a.total_amount, a.self_amount,
       CAST(round(sqrt(abs(a.total_variance))) AS INTEGER) AS total_error,
       CAST(round(sqrt(abs(a.self_variance))) AS INTEGER) AS self_error,
       m.unit, nullif(s.parent_id, 0) AS parent_id, nullif(s.function_id, 0) AS function_id
FROM run_metrics AS m JOIN metric_stacks AS a ON a.run_id = m.run_id AND a.metric_id = m.id
JOIN stacks AS s ON s.id = a.stack_id
WHERE m.part = 0 AND (a.total_amount OR a.self_amount);

CREATE VIEW edge_metrics AS  -- The same for each caller, callee and source line of the call.
SELECT m.run_id, m.name AS metric, caller.name AS caller, callee.name AS callee,
       nullif(a.file, '') AS file, nullif(a.line, 0) AS line,
       a.total_amount,  -- of the callee's outermost calls
       CAST(round(sqrt(abs(a.total_variance))) AS INTEGER) AS total_error,
       m.unit, nullif(a.caller_id, 0) AS caller_id, a.callee_id
FROM run_metrics AS m JOIN metric_edges AS a ON a.run_id = m.run_id AND a.metric_id = m.id
JOIN functions AS callee ON callee.id = a.callee_id LEFT JOIN functions AS caller ON caller.id = a.caller_id
WHERE m.part = 0 AND a.total_amount;

CREATE VIEW line_metrics AS  -- The same for source lines.
SELECT m.run_id, m.name AS metric, a.file, a.line,
       f.name AS function,  -- whose self amount it is part of; for an event, an inlined call counts at its line
       a.self_amount, CAST(round(sqrt(abs(a.self_variance))) AS INTEGER) AS self_error,
       m.unit, a.function_id
FROM run_metrics AS m JOIN metric_lines AS a ON a.run_id = m.run_id AND a.metric_id = m.id
JOIN functions AS f ON f.id = a.function_id
WHERE m.part = 0 AND a.self_amount;

CREATE VIEW heap_stats AS  -- One row per function that called the allocator, in a run that was recorded with --heap.
SELECT m.run_id, a.function_id, f.name AS function,
       -- Each is NULL if the run lacks that metric, as an import may, and as a time window lacks the peak.
       sum(a.self_amount * (m.name = 'allocations'))
           * (SELECT 1 FROM run_metrics WHERE run_id = m.run_id AND name = 'allocations') AS allocations,
       sum(a.self_amount * (m.name = 'allocated_bytes'))
           * (SELECT 1 FROM run_metrics WHERE run_id = m.run_id AND name = 'allocated_bytes') AS allocated_bytes,
       sum(a.self_amount * (m.name = 'peak_bytes'))  -- held when its process was at its peak; of several, the most in one
           * (SELECT 1 FROM run_metrics WHERE run_id = m.run_id AND name = 'peak_bytes') AS peak_bytes,
       sum(a.self_amount * (m.name = 'live_bytes'))  -- not yet freed: now, or at exit
           * (SELECT 1 FROM run_metrics WHERE run_id = m.run_id AND name = 'live_bytes') AS live_bytes,
       max(a.self_variance != 0) AS estimated  -- 1 if these come from samples; function_metrics has their errors
FROM run_metrics AS m JOIN metric_functions AS a ON a.run_id = m.run_id AND a.metric_id = m.id
JOIN functions AS f ON f.id = a.function_id
WHERE m.part = 0 AND m.name IN ('allocations', 'allocated_bytes', 'peak_bytes', 'live_bytes') AND a.self_amount
GROUP BY m.run_id, a.function_id;

CREATE VIEW metric_growth AS  -- One row per interval in which a metric changed: by the second, coarser with age.
SELECT m.run_id, m.name AS metric, i.start_ns, i.end_ns,
       c.amount AS growth,  -- what was added in the interval; a level's may be negative
       m.amount + c.amount - sum(c.amount) OVER (PARTITION BY m.run_id, m.name ORDER BY i.start_ns DESC)
           AS amount        -- the whole run's at the interval's end
FROM run_metrics AS m JOIN intervals AS i ON i.run_id = m.run_id
JOIN interval_metrics AS c ON c.interval_id = i.id AND c.metric_id = m.id;

CREATE VIEW stack_growth AS  -- The same for each stack's self amount.
SELECT m.run_id, m.name AS metric, i.start_ns, i.end_ns, a.stack_id,
       json_extract(d.value, '$[1]') AS growth,
       a.self_amount + json_extract(d.value, '$[1]') - sum(json_extract(d.value, '$[1]'))
           OVER (PARTITION BY m.run_id, m.name, a.stack_id ORDER BY i.start_ns DESC) AS amount
FROM run_metrics AS m CROSS JOIN intervals AS i ON i.run_id = m.run_id
CROSS JOIN interval_metrics AS c ON c.interval_id = i.id AND c.metric_id = m.id
CROSS JOIN json_each((
    SELECT json_group_array(json_array(id, growth)) FROM (
        SELECT list.key + 0 AS growth, sum(step.value) OVER (ORDER BY list.id, step.key) AS id
        FROM json_each('{"' || replace(replace(replace(replace(replace(replace(hex(c.packed),
                 'A', ','), 'B', '-'), 'C', '":['), 'D', '":{"'), 'E', '],"'), 'F', ']},"') || '":{}}') AS kind,
             json_each(kind.value) AS list, json_each(list.value) AS step
        WHERE kind.key + 0 = 2)
    WHERE growth)) AS d
CROSS JOIN metric_stacks AS a
    ON a.run_id = m.run_id AND a.metric_id = m.id AND a.stack_id = json_extract(d.value, '$[0]');
