-- The rules for numbers, from docs/guarantees.md. Each row of the result is a breach. It reads the tables, since a view
-- might hide one.
WITH RECURSIVE
-- Filters and pauses leave time out on purpose.
whole(run_id) AS (SELECT id FROM run_records WHERE NOT was_paused AND id NOT IN (SELECT run_id FROM rules)),
rows_with_times(run_id, name, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns) AS (
    SELECT run_id, name, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns FROM functions
    UNION ALL
    SELECT run_id, 'stack ' || id, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns FROM stacks
    UNION ALL
    SELECT run_id, 'thread ' || tid, total_ns, 0, wait_total_ns, 0, preempted_total_ns FROM threads),
-- Each stack, with the functions of its callers between commas.
paths(id, run_id, function_id, total_ns, callers) AS (
    SELECT id, run_id, function_id, total_ns, ',' FROM stacks
    WHERE parent_id = 0 AND run_id IN (SELECT run_id FROM stacks GROUP BY run_id HAVING count(*) < 50000)
    UNION ALL
    SELECT s.id, s.run_id, s.function_id, s.total_ns, p.callers || p.function_id || ','
    FROM paths AS p JOIN stacks AS s ON s.run_id = p.run_id AND s.parent_id = p.id WHERE length(p.callers) < 20000)

SELECT 1 AS rule, r.id AS run, printf('threads have %d ns of CPU and the kernel counted %d', t.ns, r.kernel_cpu_ns)
FROM run_records AS r JOIN (SELECT run_id, sum(total_ns - wait_total_ns) AS ns FROM threads GROUP BY run_id) AS t
  ON t.run_id = r.id
WHERE r.id IN whole AND abs(t.ns - r.kernel_cpu_ns) > 0.03 * r.kernel_cpu_ns + :stolen_ns + 5e6
      -- Hooks and the kernel's records do not begin and end at quite the same moments, and a wait for a core may fall between.
      + (SELECT iif(total(calls), 20e6 + total(preempted_total_ns), 0) FROM threads WHERE run_id = r.id)
  -- Hooks go on measuring in a gap in the samples, where it is not known how much of that time was running.
  AND NOT (r.id IN (SELECT run_id FROM run_gaps) AND r.id IN (SELECT run_id FROM functions WHERE calls))

UNION ALL
SELECT 2, run_id, printf('%s has total %d, self %d, waits %d and %d, preempted %d', name, total_ns, self_ns,
                         wait_total_ns, wait_self_ns, preempted_total_ns)
FROM rows_with_times
WHERE min(total_ns, self_ns) < 0 OR max(self_ns, wait_total_ns) > total_ns * 1.001 + 1e6 OR wait_self_ns < 0
   OR wait_self_ns > min(self_ns, wait_total_ns) OR preempted_total_ns NOT BETWEEN 0 AND wait_total_ns
UNION ALL
SELECT 2, p.run_id, printf('the callees of stack %d have %d ns of its %d', p.id, sum(s.total_ns), p.total_ns)
FROM stacks AS p JOIN stacks AS s ON s.run_id = p.run_id AND s.parent_id = p.id
GROUP BY p.id HAVING sum(s.total_ns) + p.self_ns > p.total_ns
UNION ALL
SELECT 2, c.run_id, printf('call %d lasts until %d ns in a run of %d', c.id, c.start_ns + c.duration_ns, r.duration_ns)
FROM kept_calls AS c JOIN run_records AS r ON r.id = c.run_id
WHERE r.has_ended AND c.start_ns + c.duration_ns > r.duration_ns * 1.001 + 1e6
UNION ALL
SELECT 2, c.run_id, printf('a part of call %d has %d ns of its %d', c.id, p.total_ns, c.duration_ns)
FROM kept_calls AS c JOIN call_parts AS p ON p.call_id = c.id
WHERE c.parts IS NOT NULL AND (p.total_ns > c.duration_ns OR p.self_ns NOT BETWEEN 0 AND p.total_ns)
UNION ALL
SELECT 2, run_id, printf('call %d has waits of %d ns in its %d', id, ns, duration_ns)
FROM (SELECT *, (SELECT sum(json_extract(value, '$[3]')) FROM json_each(waits)) AS ns FROM kept_calls WHERE waits NOT NULL)
WHERE ns > duration_ns

UNION ALL
SELECT 3, f.run_id, printf('%s has %d ns and its stacks have %d', f.name, f.total_ns, s.ns)
FROM functions AS f JOIN (SELECT function_id, sum(total_ns) AS ns FROM paths
                          WHERE instr(callers, ',' || function_id || ',') = 0 GROUP BY function_id) AS s
  ON s.function_id = f.id
WHERE abs(f.total_ns - s.ns) > 0.001 * s.ns + 1e6

UNION ALL
SELECT 4, s.run_id, printf('stack %d has a call that no edge has', s.id)
FROM stacks AS s JOIN stacks AS p ON p.id = s.parent_id
WHERE p.function_id AND s.total_ns > 0 AND NOT EXISTS (
    SELECT 1 FROM edges WHERE run_id = s.run_id AND caller_id = p.function_id AND callee_id = s.function_id)

UNION ALL
-- A call counts as it begins, so each thread may end one that began before a fork or before profd attached.
SELECT 5, f.run_id, printf('the histogram of %s has %d of its %d calls', f.name, sum(b.calls), f.calls)
FROM functions AS f JOIN latency_buckets AS b ON b.function_id = f.id
WHERE f.run_id NOT IN (SELECT run_id FROM rules WHERE action = 'under')  -- which hides calls, but not their durations
GROUP BY f.id HAVING sum(b.calls) > f.calls + (SELECT count(*) FROM threads WHERE run_id = f.run_id)
UNION ALL
-- A recursive function's total has its outermost calls only, and a coroutine's calls last while it is switched away.
-- A signal handler that interrupts a hook is in the total and may be outside the call, which shows if it is preempted.
SELECT 5, f.run_id, printf('the histogram of %s has %d ns of its %d', f.name, total(b.calls * b.high_ns), f.total_ns)
FROM functions AS f JOIN latency_buckets AS b ON b.function_id = f.id
WHERE f.run_id IN whole
  AND f.run_id IN (SELECT run_id FROM processes GROUP BY run_id HAVING NOT max(state = 'lost'))
  AND (SELECT count(DISTINCT pid) FROM threads WHERE run_id = f.run_id) = 1  -- a child adds time, but no call
GROUP BY f.id HAVING sum(b.calls) = f.calls AND total(b.calls * (b.high_ns + 1000.0)) < 0.9 * f.total_ns - 10e6
    - :stolen_ns - coalesce(f.preempted_total_ns, 0)

UNION ALL
SELECT 5, f.run_id, printf('the histogram of %s has %d timed calls and says %d', f.name, total(b.calls), h.timed_calls)
FROM functions AS f JOIN histograms AS h ON h.function_id = f.id
JOIN latency_buckets AS b ON b.function_id = f.id AND NOT b.estimated
WHERE f.estimated GROUP BY f.id HAVING total(b.calls) != h.timed_calls
UNION ALL
-- The total of a counted function comes from samples, which spread a thread's waits for a core evenly, whereas a call
-- has those that struck it. A function that recurses has calls within calls.
SELECT 5, f.run_id, printf('the histogram of %s has %d ns, more than its %d', f.name, total(b.calls * b.low_ns), f.total_ns)
FROM functions AS f JOIN latency_buckets AS b ON b.function_id = f.id
WHERE f.estimated AND f.run_id IN whole AND f.run_id IN (SELECT run_id FROM paths) AND f.id NOT IN (
    SELECT e.callee_id FROM paths AS p JOIN edges AS e ON e.run_id = p.run_id AND e.caller_id = p.function_id
    WHERE instr(p.callers || p.function_id || ',', ',' || e.callee_id || ','))
GROUP BY f.id HAVING total(b.calls * b.low_ns) > 2 * f.total_ns + 50e6 + :stolen_ns
    + (SELECT total(preempted_total_ns) FROM threads WHERE run_id = f.run_id)
    + (SELECT total(wait_ns) FROM waits WHERE run_id = f.run_id AND state = 'preempted')

UNION ALL
SELECT 6, s.run_id, printf('stack %d has %d ns of running in %s', s.id, s.self_ns - s.wait_self_ns, f.name)
FROM stacks AS s JOIN functions AS f ON f.id = s.function_id
WHERE f.name = '[waiting, stack unknown]' AND s.self_ns > s.wait_self_ns
UNION ALL
SELECT 6, s.run_id, printf('stack %d is split into running and waiting in a run without samples', s.id)
FROM stacks AS s JOIN run_records AS r ON r.id = s.run_id
WHERE r.sample_event IS NULL AND r.imported_from IS NULL AND s.wait_total_ns IS NOT NULL

UNION ALL
SELECT 7, id, 'it has a gap, and is not marked as incomplete' FROM run_records
WHERE NOT incomplete AND id IN (SELECT run_id FROM run_gaps)
UNION ALL
SELECT 7, run_id, 'a gap has no cause, or ends before it begins' FROM run_gaps WHERE cause = '' OR end_ns < start_ns

UNION ALL
SELECT 'metrics', m.run_id, printf('%s of %s is %d in all and %d by itself', m.name, a.name, a.total_amount, a.self_amount)
FROM run_metrics AS m JOIN (
    SELECT metric_id, 'stack ' || stack_id AS name, total_amount, self_amount FROM metric_stacks
    UNION ALL SELECT metric_id, 'function ' || function_id, total_amount, self_amount FROM metric_functions
    UNION ALL SELECT metric_id, 'an edge to ' || callee_id, total_amount, 0 FROM metric_edges
    UNION ALL SELECT metric_id, 'line ' || line, self_amount, self_amount FROM metric_lines) AS a ON a.metric_id = m.id
WHERE a.self_amount NOT BETWEEN 0 AND iif(m.has_callers, a.total_amount, m.amount) OR a.total_amount > m.amount
UNION ALL
-- The peaks of several processes do not add up, and their parts are only at least as large as the whole.
SELECT 'metrics', m.run_id, printf('stack %d has %d %s, and its parts %d', p.stack_id, p.total, m.name, p.parts)
FROM run_metrics AS m JOIN (
    SELECT metric_id, stack_id, sum(total) AS total, sum(part) AS parts FROM (
        SELECT metric_id, stack_id, total_amount AS total, self_amount AS part FROM metric_stacks
        UNION ALL SELECT metric_id, parent_id, 0, a.total_amount FROM metric_stacks AS a JOIN stacks ON id = stack_id
        UNION ALL SELECT id, 0, amount, 0 FROM run_metrics WHERE has_stacks)
    GROUP BY 1, 2) AS p ON p.metric_id = m.id
WHERE iif(m.rule = 'peak' AND m.part != 2, p.parts < p.total, p.parts != p.total)
UNION ALL
SELECT 'metrics', m.run_id, printf('the functions have %d %s of the run''s %d', sum(a.self_amount), m.name, m.amount)
FROM run_metrics AS m JOIN metric_functions AS a ON a.run_id = m.run_id AND a.metric_id = m.id
WHERE m.rule != 'peak' GROUP BY m.id HAVING sum(a.self_amount) != m.amount
UNION ALL
SELECT 'metrics', m.run_id, printf('the intervals have %d %s of the run''s %d', sum(c.amount), m.name, m.amount)
FROM run_metrics AS m JOIN interval_metrics AS c ON c.metric_id = m.id JOIN run_records AS r ON r.id = m.run_id
WHERE r.pruned_until_ns = 0 GROUP BY m.id HAVING sum(c.amount) != m.amount
UNION ALL
SELECT 'lines', f.run_id, printf('%s has %d ns of self time, and its lines %d', f.name, f.self_ns, l.self_ns)
FROM (SELECT function_id, sum(self_ns) AS self_ns, sum(cpu_ns) AS cpu_ns FROM function_lines GROUP BY 1) AS l
JOIN functions AS f ON f.id = l.function_id WHERE l.self_ns != f.self_ns OR l.cpu_ns != f.self_ns - f.wait_self_ns
UNION ALL
SELECT 'metrics', run_id, printf('stack %d has time, and is hidden from the lists of time', id)
FROM stacks WHERE has_only_metrics AND (calls OR total_ns)
LIMIT 10
