CREATE VIEW line_counts AS  -- How often each source line was entered, over all functions that have code from it.
SELECT run_id, file, line, max(sum(count), 0) AS count  -- 0 if it has code that never ran
FROM counted_lines GROUP BY run_id, file, line;

CREATE VIEW function_line_counts AS  -- The same by the function whose machine code holds the line.
SELECT l.run_id, l.function_id, f.name AS function, l.file, l.line, max(l.count, 0) AS count
FROM counted_lines AS l JOIN functions AS f ON f.id = l.function_id;

CREATE VIEW block_counts AS  -- One row per basic block, those that never ran included.
SELECT b.run_id, b.function_id, f.name AS function,
       b.address,  -- in its module's file, just after its callback; for an import, whatever tells it apart
       b.file, b.line, b.col, b.count
FROM blocks AS b JOIN functions AS f ON f.id = b.function_id;

CREATE VIEW jump_counts AS  -- One row per pair of blocks that can follow each other in a function, or did.
SELECT j.run_id, j.function_id, f.name AS function, j.from_address, j.to_address,
       j.kind,  -- 'plain', 'branch', 'switch', 'goto' (computed), or 'unwind' (an exception or a longjmp);
                -- a bb.out also has 'call' and 'return', between functions
       j.file, j.line, j.col,  -- of the jump
       j.to_file, j.to_line, max(j.count, 0) AS count
FROM jumps AS j JOIN functions AS f ON f.id = j.function_id;

CREATE VIEW branch_counts AS  -- One row per two-way branch; each operand of && and || has its own.
SELECT j.run_id, j.function_id, f.name AS function, j.from_address AS address, j.file, j.line, j.col,
       -- Taken is into the code that follows in the source: the body of the `if` or loop, or the next operand.
       max(sum(j.count) FILTER (WHERE j.is_taken), 0) AS taken,
       max(sum(j.count) FILTER (WHERE NOT j.is_taken), 0) AS not_taken,
       min(j.to_line) FILTER (WHERE j.is_taken) AS taken_line,
       min(j.to_line) FILTER (WHERE NOT j.is_taken) AS not_taken_line
FROM jumps AS j JOIN functions AS f ON f.id = j.function_id
WHERE j.kind = 'branch' GROUP BY j.run_id, j.function_id, j.from_address;

CREATE VIEW target_counts AS  -- Where each switch and computed goto went.
SELECT run_id, function_id, function, from_address AS address, kind, file, line, to_line, to_address, count
FROM jump_counts WHERE kind IN ('switch', 'goto');

CREATE VIEW case_counts AS  -- The values of each switch that ran.
SELECT c.run_id, c.function_id, f.name AS function, c.address, c.file, c.line,
       replace(c.kind, 'more ', '') AS kind,  -- 'case', 'default', or with gcc 'between': either, as it lists only both ends of a run of cases
       iif(c.kind IN ('case', 'between'), c.value, NULL) AS value,  -- NULL in a row for many
       c.count
FROM cases AS c JOIN functions AS f ON f.id = c.function_id;

CREATE VIEW loop_stats AS  -- One row per loop in the machine code. A trip is one start of its body.
SELECT l.run_id, l.function_id, f.name AS function, l.address, l.file, l.line,
       l.entries, max(l.iterations, 0) AS iterations,
       iif(l.unseen_jumps = 0, max(l.zero_trips, 0), NULL) AS zero_trips,  -- these three are NULL if they are not known
       CASE WHEN l.unseen_jumps != 0 THEN NULL WHEN l.zero_trips > 0 THEN 0 WHEN l.single_trips > 0 THEN 1
            ELSE l.min_trips END AS min_trips,
       CASE WHEN l.unseen_jumps != 0 OR l.entries = 0 THEN NULL
            ELSE coalesce(l.max_trips, l.single_trips > 0) END AS max_trips
FROM loops AS l JOIN functions AS f ON f.id = l.function_id;

CREATE VIEW call_site_counts AS  -- One row per call in code whose blocks are counted.
SELECT s.run_id, s.function_id, f.name AS function, s.address, s.file, s.line, s.col,
       s.callee,  -- NULL if the call is indirect
       max(s.entered, 0) AS entered,
       max(s.returned, 0) AS returned  -- fewer after exit, longjmp or an exception, and more after fork or setjmp
FROM call_sites AS s JOIN functions AS f ON f.id = s.function_id;

CREATE VIEW indirect_calls AS  -- The targets of each indirect call.
SELECT t.run_id, t.function_id, f.name AS function, t.file, t.line, t.target, sum(t.count) AS count,
       1 AS complete  -- 0 if it is known from the hooks, which miss targets that have none
FROM call_targets AS t JOIN functions AS f ON f.id = t.function_id
GROUP BY t.run_id, t.function_id, t.file, t.line, t.target
UNION ALL
SELECT e.run_id, e.caller_id, e.caller, e.file, e.line, e.callee, e.calls, 0
FROM call_edges AS e
WHERE e.calls > 0
  AND NOT EXISTS (SELECT 1 FROM call_targets WHERE run_id = e.run_id AND function_id = e.caller_id)
  AND (SELECT max(callee IS NULL) AND NOT coalesce(max(callee = e.callee), 0) FROM call_sites
       WHERE run_id = e.run_id AND function_id = e.caller_id AND line = e.line AND file = e.file);

CREATE VIEW common_values AS  -- Up to 16 of the commonest values at each comparison, division and profshim_value() name.
SELECT s.run_id, nullif(s.function_id, 0) AS function_id, f.name AS function, s.address, s.file, s.line, s.col,
       s.kind,  -- 'divisor', 'compared' (with a constant), 'left' or 'right' (of a comparison), or 'named'
       nullif(s.name, '') AS name,
       v.value,
       v.count,           -- never too high
       s.count AS total,  -- of all values at the site
       s.count = (SELECT sum(count) FROM site_values WHERE run_id = s.run_id AND site_id = s.id) AS exact
FROM value_sites AS s JOIN site_values AS v ON v.run_id = s.run_id AND v.site_id = s.id
LEFT JOIN functions AS f ON f.id = s.function_id;

CREATE VIEW block_trace AS  -- With --trace-blocks: the last blocks that each thread ran.
SELECT t.run_id, t.pid, t.tid,
       t.step,  -- counts the thread's blocks from 0
       b.function_id, b.function, b.address, b.file, b.line
FROM traced_blocks AS t JOIN block_counts AS b USING (run_id, function_id, address);

CREATE VIEW counted_modules AS  -- The modules whose blocks are counted, and what else their compiler calls back for.
SELECT run_id, module, compiler,
       was_read,  -- 0 without symbols, so that it has only the blocks and jumps that ran
       compiler = 'gcc' AS has_real_comparisons, compiler = 'clang' AS has_divisions, compiler = 'clang' AS has_indirect_calls
FROM code_modules;
