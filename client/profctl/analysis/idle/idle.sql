-- Each thread's time in the stacks that were blocked.
-- The first thread of a run has no rows in `shares`, and gets what the others leave.
-- name: thread_waits
WITH blocked AS MATERIALIZED (
    SELECT run_id, id, self_ns, 1.0 * (wait_self_ns - coalesce(preempted_self_ns, 0)) / self_ns AS blocked_share
    FROM main.stacks WHERE run_id = :run AND wait_self_ns > coalesce(preempted_self_ns, 0)),
visits AS (
    SELECT s.thread_id, b.id, s.self_ns * blocked_share AS ns
    FROM blocked AS b CROSS JOIN main.shares AS s ON s.run_id = b.run_id AND s.subject = 1 AND s.subject_id = b.id
    UNION ALL
    SELECT t.id, b.id, blocked_share * (b.self_ns - (SELECT total(self_ns) FROM main.shares
                                                     WHERE run_id = b.run_id AND subject = 1 AND subject_id = b.id))
    FROM main.threads AS t CROSS JOIN blocked AS b ON b.run_id = t.run_id
    WHERE t.run_id = :run AND t.is_first),
run_times AS MATERIALIZED (
    SELECT run_id, total(total_ns - wait_total_ns) AS cpu_ns FROM main.threads WHERE run_id = :run GROUP BY run_id)
SELECT t.id, t.total_ns - coalesce(t.preempted_total_ns, 0), t.total_ns - t.wait_total_ns, r.cpu_ns, t.tid = t.pid,
       NOT :is_window AND NOT (SELECT is_watched FROM main.run_records WHERE id = t.run_id), v.id, v.ns
FROM visits AS v CROSS JOIN main.threads AS t ON t.id = v.thread_id JOIN run_times AS r ON r.run_id = t.run_id
WHERE v.ns >= 1
ORDER BY t.id

-- name: sleeps
WITH queues AS MATERIALIZED (
    SELECT holder_stack_id AS stack_id, sum(wait_ns) AS ns FROM main.waits AS w JOIN main.locks AS l ON l.id = w.lock_id
    WHERE w.run_id = :run AND holder_state = 'sleeping' AND l.kind != 'condition' GROUP BY 1)
SELECT stack_id, sum(waits), sum(wait_ns), queues.ns FROM main.waits LEFT JOIN queues USING (stack_id)
WHERE run_id = :run AND state = 'sleeping' AND waits GROUP BY stack_id

-- The stacks that waited longer for locks than they slept, and whether that was mostly for conditions.
-- name: lock_waits
SELECT stack_id, total(wait_ns * (l.kind IS 'condition')) > total(wait_ns * (state = 'lock')) / 2
FROM main.waits AS w LEFT JOIN main.locks AS l ON l.id = w.lock_id
WHERE w.run_id = :run
GROUP BY stack_id HAVING total(wait_ns * (state = 'lock')) > total(wait_ns * (state = 'sleeping'))

-- name: summed_runs
SELECT old FROM same_run_records

-- name: summed_stack
SELECT new FROM same_stacks WHERE old = :id

-- name: make_tables
CREATE TEMP TABLE IF NOT EXISTS idle_stacks (id INTEGER PRIMARY KEY, total_ns, self_ns);
CREATE TEMP TABLE IF NOT EXISTS idle_functions (id INTEGER PRIMARY KEY, total_ns, self_ns);
DELETE FROM idle_stacks;
DELETE FROM idle_functions;

-- name: add_stack
INSERT INTO idle_stacks (id, total_ns, self_ns) VALUES (:id, :total, :self)

-- name: add_function
INSERT INTO idle_functions (id, total_ns, self_ns) VALUES (:id, :total, :self)
