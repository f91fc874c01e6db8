-- With --inlined, self time is that of the stacks' last functions.
-- name: of_inlined_functions
(SELECT f.id, f.total_ns, own.ns AS self_ns
 FROM idle_functions AS f
 LEFT JOIN (SELECT function_id AS id, sum(i.self_ns) AS ns
            FROM idle_stacks AS i CROSS JOIN stacks USING (id) GROUP BY 1) AS own USING (id))

-- name: make_calls
DROP TABLE IF EXISTS temp.idle_calls;
CREATE TEMP TABLE idle_calls (caller_id, callee_id, ns);

-- name: add_call
INSERT INTO idle_calls (caller_id, callee_id, ns)
SELECT caller_id, callee_id, :ns FROM edges
WHERE run_id = :run AND caller_id = :caller AND callee_id = :callee AND total_ns > 0 LIMIT 1

-- name: of_edges
(SELECT edge_id AS id,
        CAST(round(1.0 * c.ns * total_ns / sum(total_ns) OVER (PARTITION BY c.caller_id, c.callee_id)) AS INTEGER)
            AS total_ns
 FROM (SELECT caller_id, callee_id, sum(ns) AS ns FROM idle_calls GROUP BY 1, 2) AS c
 JOIN {edges} AS e ON coalesce(e.caller_id, 0) = c.caller_id AND e.callee_id = c.callee_id)

-- Of a thread, the whole blocked time is stored, and its wall time in each stack of a whole run. Its blocked time
-- is divided among the stacks by those, and can fill no more than the time that it spent in one.
-- name: make_visits
CREATE TEMP TABLE idle_visits AS
WITH visits AS MATERIALIZED (
    SELECT t.id AS thread_id, s.id AS stack_id, s.self_ns,
           1.0 * v.self_ns / sum(v.self_ns) OVER (PARTITION BY s.id) AS part,
           s.wait_self_ns - coalesce(s.preempted_self_ns, 0) AS stack_blocked_ns,
           t.wait_total_ns - coalesce(t.preempted_total_ns, 0) AS thread_blocked_ns
    FROM main.thread_stacks AS v CROSS JOIN stacks AS s ON s.id = {stack} CROSS JOIN threads AS t ON t.id = v.thread_id
    WHERE v.run_id IN ({runs}) AND v.self_ns > 0 AND s.wait_self_ns > coalesce(s.preempted_self_ns, 0)
          AND t.total_ns > 0)
SELECT * FROM (
    SELECT thread_id, stack_id,
           CAST(round(min(part * self_ns, thread_blocked_ns * part * stack_blocked_ns
                                          / sum(part * stack_blocked_ns) OVER (PARTITION BY thread_id))) AS INTEGER) AS ns
    FROM visits)
WHERE stack_id IN (SELECT id FROM idle_stacks WHERE self_ns > 0)

-- name: has_idle_time
SELECT 1 FROM idle_stacks LIMIT 1

-- name: summed_runs
SELECT group_concat(old) FROM same_run_records

-- name: summed_stack
(SELECT new FROM same_stacks WHERE old = v.stack_id)

-- name: of_threads
(SELECT thread_id AS id, sum(ns) AS total_ns FROM idle_visits GROUP BY 1)

-- name: of_threads_in_functions
(SELECT thread_id AS id, CAST(round(sum(1.0 * v.self_ns * i.self_ns / f.self_ns)) AS INTEGER) AS total_ns
 FROM thread_functions AS v JOIN idle_functions AS i ON i.id = v.function_id JOIN functions AS f ON f.id = i.id
 WHERE v.run_id = :run AND {functions} GROUP BY 1)

-- name: part_of_threads
SELECT stack_id, sum(ns) FROM idle_visits WHERE {threads} GROUP BY 1
