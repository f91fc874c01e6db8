-- name: make_tables
CREATE TEMP TABLE costs (function_id INTEGER PRIMARY KEY, cost);
CREATE TEMP TABLE call_costs (caller_id, callee_id, line, calls, cost);
CREATE INDEX by_caller ON call_costs (caller_id);

-- Own costs come from the stacks, where an inlined function has its own. Else it would count in its host twice.
-- name: add_functions
INSERT INTO costs (function_id, cost) SELECT coalesce(function_id, 0), coalesce(sum({cost}), 0) FROM {stacks} GROUP BY 1

-- name: timed_stacks
(SELECT function_id, max(self_ns, 0) AS self_ns FROM stacks WHERE run_id = :run AND NOT has_only_metrics)

-- Readers add up a function's calls to its total, so a call that only recurses costs nothing.
-- name: add_calls
INSERT INTO call_costs (caller_id, callee_id, line, calls, cost)
SELECT caller_id, callee_id, iif(e.file = f.file, e.line, 0), e.calls, e.{cost}
FROM {edges} AS e JOIN functions AS f ON f.id = caller_id

-- name: timed_edges
(SELECT caller_id, callee_id, file, line, calls, max(total_ns, 0) AS total_ns FROM call_edges WHERE run_id = :run)

-- name: add_callers
INSERT OR IGNORE INTO costs (function_id, cost) SELECT caller_id, 0 FROM call_costs

-- name: own_cost
SELECT sum(cost) FROM costs

-- name: whole_time
SELECT sum(total_ns) FROM stacks WHERE run_id = :run AND parent_id = 0

-- name: functions
SELECT coalesce(f.id, 0), m.name, f.file, coalesce(f.name, '[truncated]'), f.line, c.cost
FROM costs AS c LEFT JOIN functions AS f ON f.id = c.function_id LEFT JOIN modules AS m ON m.id = f.module_id

-- name: calls
SELECT coalesce(f.id, 0), m.name, f.file, coalesce(f.name, '[truncated]'), f.line, c.cost, c.calls, c.line
FROM call_costs AS c LEFT JOIN functions AS f ON f.id = c.callee_id LEFT JOIN modules AS m ON m.id = f.module_id
WHERE caller_id = :caller
