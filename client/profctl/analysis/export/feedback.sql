-- name: make_tables
CREATE TEMP TABLE heads (symbol PRIMARY KEY, entries) WITHOUT ROWID;
CREATE TEMP TABLE bodies (symbol, offset, count, PRIMARY KEY (symbol, offset)) WITHOUT ROWID;
CREATE TEMP TABLE targets (symbol, offset, callee, calls, PRIMARY KEY (symbol, offset, callee)) WITHOUT ROWID;
CREATE TEMP VIEW linked_functions AS
SELECT id, run_id, module_id, file, line, coalesce(symbol, name) AS symbol FROM functions;
-- A compiler would take any other name for the punctuation of its file.
CREATE TEMP VIEW plain_functions AS
SELECT * FROM linked_functions WHERE symbol NOT GLOB '*[' || char(1) || '- ]*' AND symbol GLOB '[^#[0-9]*';

-- name: has_rows
SELECT 1 FROM {lines} WHERE run_id = :run LIMIT 1

-- name: add_bodies
INSERT INTO bodies (symbol, offset, count)
SELECT f.symbol, l.line - f.line, sum(l.{count}) FROM {lines} AS l JOIN plain_functions AS f ON f.id = l.function_id
WHERE l.run_id = :run AND l.file = f.file AND l.line - f.line BETWEEN 0 AND 65535
GROUP BY 1, 2

-- Not the function's calls, which include those of its inlined copies.
-- name: add_counted_heads
INSERT INTO heads (symbol, entries)
SELECT symbol, sum((SELECT count FROM blocks WHERE run_id = :run AND function_id = f.id ORDER BY address LIMIT 1))
FROM linked_functions AS f WHERE run_id = :run
GROUP BY 1

-- Calls are on another scale than samples, so the first sampled line stands for a function's entries.
-- name: add_sampled_heads
INSERT INTO heads (symbol, entries) SELECT symbol, count FROM (SELECT symbol, count, min(offset) FROM bodies GROUP BY 1)

-- name: add_targets
INSERT INTO targets (symbol, offset, callee, calls)
SELECT f.symbol, e.line - f.line, callee.symbol, sum(e.calls)
FROM call_edges AS e JOIN linked_functions AS f ON f.id = e.caller_id
JOIN plain_functions AS callee ON callee.id = e.callee_id LEFT JOIN modules AS m ON m.id = callee.module_id
WHERE e.run_id = :run AND e.calls AND m.name IS NOT '[region]' AND e.file = f.file AND e.line - f.line BETWEEN 0 AND 65535
GROUP BY 1, 2, 3

-- name: percent_lost
SELECT round(100 - 100 * (SELECT total(count) FROM bodies) / total(count)) FROM function_line_counts WHERE run_id = :run

-- name: sum_of_counts
SELECT sum(count) FROM bodies

-- name: has_bodies
SELECT 1 FROM bodies LIMIT 1

-- name: symbols
SELECT symbol, sum(count), entries FROM bodies JOIN heads USING (symbol) GROUP BY symbol

-- name: lines
SELECT offset, count, callee, calls FROM bodies LEFT JOIN targets USING (symbol, offset)
WHERE symbol = :symbol
ORDER BY offset, callee
