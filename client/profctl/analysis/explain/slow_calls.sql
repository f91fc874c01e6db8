-- name: drop_table
DROP TABLE IF EXISTS temp.ranked_slow_calls

-- name: make_table
CREATE TEMP TABLE ranked_slow_calls AS
SELECT *, 0 AS idle_ns, 0 AS preempted_ns, extra_ns AS stall_ns, 0 AS is_idle, 0 AS is_unit, 0 AS place
FROM slow_calls WHERE run_id = :run AND {is_chosen}

-- name: index_table
CREATE UNIQUE INDEX ranked_slow_calls_by_id ON ranked_slow_calls (id);
CREATE INDEX ranked_slow_calls_by_function ON ranked_slow_calls (function_id);
CREATE INDEX ranked_slow_calls_by_start ON ranked_slow_calls (tid, start_ns);

-- name: is_chosen
id IN ({ids})

-- name: waits
SELECT call_id, wait_id, stack_id, wait_ns FROM call_waits WHERE call_id IN (SELECT id FROM ranked_slow_calls)

-- With --keep-all, most calls have only their state.
-- name: calls_without_waits
SELECT r.id, r.stack_id, r.state = 'preempted', extra_ns FROM ranked_slow_calls AS r JOIN kept_calls AS k USING (id)
WHERE k.abridged AND k.waits IS NULL AND k.state != 'running'

-- name: add_wait
UPDATE ranked_slow_calls
SET idle_ns = idle_ns + :idle_ns, preempted_ns = preempted_ns + :preempted_ns, stall_ns = stall_ns - :idle_ns - :preempted_ns,
    is_idle = idle_ns + :idle_ns > max(stall_ns - :idle_ns - :preempted_ns, 0)
WHERE id = :id

-- name: costliest_functions
SELECT function_id FROM ranked_slow_calls WHERE extra_ns - preempted_ns >= :least_ns
GROUP BY function_id ORDER BY total(stall_ns) FILTER (WHERE stall_ns > 0) DESC, function_id

-- name: all_functions
SELECT DISTINCT function_id FROM ranked_slow_calls

-- name: mark_unit
UPDATE ranked_slow_calls SET is_unit = 1 WHERE function_id = :function

-- One stall is a slow call of each wrapper around it. The outermost unit of work stands for it, and the others come
-- late, as do stalls that an interruption can explain. Otherwise the functions take turns, three calls at a time.
-- name: rank
WITH classed AS (
    SELECT id, function_id, stall_ns, is_idle, stall_ns < :interruption_ns AS is_slight,
           EXISTS (SELECT 1 FROM ranked_slow_calls AS o
                   WHERE o.tid = c.tid AND o.pid = c.pid AND o.is_idle = c.is_idle
                     AND o.start_ns BETWEEN c.start_ns - c.duration_ns AND c.start_ns + c.duration_ns - 1
                     AND o.start_ns + o.duration_ns > c.start_ns
                     AND min(o.duration_ns, c.duration_ns) >= :most * max(o.duration_ns, c.duration_ns)
                     AND (o.is_unit, o.duration_ns, -o.stack_id) > (c.is_unit, c.duration_ns, -c.stack_id)) AS is_repeat
    FROM ranked_slow_calls AS c),
turns AS (
    SELECT *, (row_number() OVER (PARTITION BY function_id, is_idle, is_repeat ORDER BY stall_ns DESC, id) - 1) / 3 AS turn
    FROM classed),
places AS (
    SELECT id, row_number() OVER (ORDER BY is_idle, is_repeat, is_slight, turn, stall_ns DESC, id) AS place FROM turns)
UPDATE ranked_slow_calls SET place = places.place FROM places WHERE places.id = ranked_slow_calls.id
