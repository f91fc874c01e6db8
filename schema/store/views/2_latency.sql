CREATE VIEW latency_buckets AS  -- Each function's histogram of finished calls: 16 buckets to a doubling of the duration.
SELECT f.run_id, f.id AS function_id, f.name AS function,
       json_extract(b.value, '$[1]') AS low_ns, json_extract(b.value, '$[2]') AS high_ns,  -- from the one up to the other
       json_extract(b.value, '$[3]') AS calls,
       -- 0 for timed calls. 1 for the long calls that were found among those only counted, which are no fair sample,
       -- and in a run of format 1 for a count that was scaled up.
       k.is_long OR (h.timed_calls IS NULL AND f.estimated) AS estimated
FROM functions AS f JOIN histograms AS h ON h.function_id = f.id CROSS JOIN (SELECT 0 AS is_long UNION ALL SELECT 1) AS k
JOIN json_each(iif(k.is_long, h.long_buckets, h.buckets)) AS b;

CREATE VIEW function_latency AS  -- Percentiles of the timed calls: a bucket's middle, so within 3.2% and the clock's jitter.
SELECT f.run_id, f.id AS function_id, f.name AS function, m.name AS module, f.calls,
       iif(h.timed_calls IS 0, NULL, h.p50_ns) AS p50_ns, iif(h.timed_calls IS 0, NULL, h.p90_ns) AS p90_ns,
       iif(h.timed_calls IS 0, NULL, h.p99_ns) AS p99_ns, iif(h.timed_calls IS 0, NULL, h.p999_ns) AS p999_ns,
       f.max_ns,       -- of the timed calls and the long ones that were found
       f.estimated,    -- 1 if some of its calls were only counted
       h.timed_calls,  -- that the percentiles rest on; NULL in a run of format 1
       1.0 * h.timed_calls / f.calls AS timed_share,
       -- A call is slow from this duration on: half as long again as the median, and at least 20 us longer, since an
       -- interrupt or a cold cache adds that much to any call. NULL if its only call was not timed.
       iif(h.timed_calls IS 0 AND f.calls <= 1, NULL, h.p50_ns + max(h.p50_ns / 2, 20000)) AS slow_ns
FROM functions AS f JOIN histograms AS h ON h.function_id = f.id LEFT JOIN modules AS m ON m.id = f.module_id;

CREATE VIEW call_log AS  -- Single calls: a function's 16 slowest in each state and an even sample of 16, for each minute
                         -- and fewer with age, or all with --keep-all.
SELECT c.id, c.run_id, c.pid, c.tid,
       f.name AS function,
       c.stack_id,
       c.start_ns,     -- from the run's start
       c.duration_ns,
       c.estimated,    -- 1 if it was only counted, and its duration comes from samples
       c.function_id,
       c.state,        -- what it did for the most time: 'running', 'sleeping', 'lock' or 'preempted'
       c.tags,         -- a JSON object of its tags and values, and those of its callers
       c.abridged      -- 1 if call_parts leaves some callees in the self time of their callers
FROM kept_calls AS c JOIN functions AS f ON f.id = c.function_id;

CREATE VIEW slow_calls AS  -- The kept calls that took at least their function's slow_ns in function_latency.
SELECT c.*, l.p50_ns AS typical_ns, c.duration_ns - coalesce(l.p50_ns, 0) AS extra_ns
FROM function_latency AS l JOIN call_log AS c ON c.run_id = l.run_id AND c.function_id = l.function_id
WHERE c.duration_ns >= l.slow_ns;

CREATE VIEW call_parts AS  -- The tree of what ran inside a kept call, in depth-first order. Part 0 is the call itself.
SELECT c.run_id, c.id AS call_id,
       p.key AS part, json_extract(p.value, '$[0]') AS parent_part,
       coalesce(f.name, '[truncated]') AS function, f.id AS function_id, s.id AS stack_id,
       json_extract(p.value, '$[2]') AS calls,     -- NULL unless all of them were timed
       json_extract(p.value, '$[3]') AS total_ns,
       json_extract(p.value, '$[4]') AS self_ns,   -- with its waits, its hooks, and callees that have no part
       json_extract(p.value, '$[5]') AS estimated  -- 1 if its times come from samples
FROM kept_calls AS c
JOIN json_each(coalesce(c.parts, json_array(json_array(NULL, c.stack_id, 1, c.duration_ns, c.duration_ns, c.estimated)))) AS p
JOIN stacks AS s ON s.id = json_extract(p.value, '$[1]') LEFT JOIN functions AS f ON f.id = s.function_id;

CREATE VIEW wait_stats AS  -- Time off the cores as the hooks measured it, by stack and cause. Brief sleeps are not seen.
SELECT w.run_id, w.id AS wait_id,
       nullif(w.stack_id, 0) AS stack_id, f.id AS function_id, f.name AS function,  -- the innermost with hooks
       w.state,                   -- 'sleeping' (or in I/O), 'lock', or 'preempted': ready to run, but without a core
       l.id AS lock_id, l.name AS lock, l.kind AS lock_kind,
       -- What the thread that held the lock did for most of the wait; for a condition, the one that signalled it.
       hs.id AS holder_stack_id, hf.name AS holder_function,
       nullif(w.holder_state, '') AS holder_state,  -- as `state`, 'running', or 'brief' if no one held it for long
       w.waits, w.wait_ns, w.max_ns,  -- 0 for a wait that only the samples of a kept call have shown
       -- As `stack_id` and `function`, but without the lock's wrappers, such as Mutex::Lock(). So is the holder.
       ws.id AS waiter_stack_id, wf.name AS waiter_function
FROM waits AS w LEFT JOIN locks AS l ON l.id = w.lock_id
LEFT JOIN stacks AS s ON s.id = w.stack_id LEFT JOIN functions AS f ON f.id = s.function_id
LEFT JOIN stacks AS ws ON ws.id = iif(l.wrappers IS NULL, w.stack_id, (
    WITH RECURSIVE up(id, steps) AS (
        SELECT w.stack_id, 0 UNION ALL
        SELECT us.parent_id, steps + 1 FROM up JOIN stacks AS us USING (id) JOIN functions AS uf ON uf.id = us.function_id
        WHERE us.parent_id AND instr(l.wrappers, char(10) || uf.name || char(10)))
    SELECT id FROM up ORDER BY steps DESC LIMIT 1))
LEFT JOIN functions AS wf ON wf.id = ws.function_id
LEFT JOIN stacks AS hs ON hs.id = iif(l.wrappers IS NULL, w.holder_stack_id, (
    WITH RECURSIVE up(id, steps) AS (
        SELECT w.holder_stack_id, 0 UNION ALL
        SELECT us.parent_id, steps + 1 FROM up JOIN stacks AS us USING (id) JOIN functions AS uf ON uf.id = us.function_id
        WHERE us.parent_id AND instr(l.wrappers, char(10) || uf.name || char(10)))
    SELECT id FROM up ORDER BY steps DESC LIMIT 1))
LEFT JOIN functions AS hf ON hf.id = hs.function_id;

CREATE VIEW call_waits AS  -- The waits inside a kept call. The rest of a part's self time it was running.
SELECT c.run_id, c.id AS call_id, json_extract(p.value, '$[0]') AS part,
       w.wait_id, s.id AS stack_id, f.name AS function, w.state, w.lock_id, w.lock, w.lock_kind,
       w.holder_stack_id, w.holder_function, w.holder_state,
       json_extract(p.value, '$[2]') AS waits, json_extract(p.value, '$[3]') AS wait_ns,
       json_extract(p.value, '$[4]') AS end_ns  -- of the last of them, from the run's start
FROM kept_calls AS c JOIN json_each(c.waits) AS p JOIN wait_stats AS w ON w.wait_id = json_extract(p.value, '$[1]')
JOIN stacks AS s ON s.id = json_extract(p.value, '$[5]') LEFT JOIN functions AS f ON f.id = s.function_id;

CREATE VIEW lock_stats AS  -- One row per lock that a thread had to wait for, or per set of locks that the same code uses.
SELECT l.run_id, l.id AS lock_id, l.name AS lock,  -- its symbol, or else the function that takes it most
       l.kind,  -- 'mutex', 'rwlock' or 'condition'
       sum(w.waits) AS waits, sum(w.wait_ns) AS wait_ns, max(w.max_ns) AS max_ns
FROM locks AS l JOIN waits AS w ON w.run_id = l.run_id AND w.lock_id = l.id
GROUP BY l.run_id, l.id;

CREATE VIEW lock_wait_log AS  -- Single waits: up to 256 of each lock's longest for each minute, and fewer with age.
SELECT k.id, k.run_id, k.pid, k.tid, k.start_ns, k.duration_ns,
       w.lock_id, w.lock, w.lock_kind, w.stack_id, w.function,
       k.holder_tid, w.holder_stack_id, w.holder_function, w.holder_state, w.waiter_stack_id, w.waiter_function
FROM kept_waits AS k JOIN wait_stats AS w ON w.wait_id = k.wait_id;

CREATE VIEW call_holds AS  -- The locks that a kept call held while other threads waited, as far as those waits were kept.
SELECT c.run_id, c.id AS call_id, w.lock_id, w.lock, w.lock_kind,
       count(*) AS waits, count(DISTINCT w.tid) AS threads,
       sum(min(w.start_ns + w.duration_ns, c.start_ns + c.duration_ns) - max(w.start_ns, c.start_ns)) AS wait_ns  -- during the call
FROM kept_calls AS c JOIN lock_wait_log AS w ON (w.run_id, w.pid, w.holder_tid) = (c.run_id, c.pid, c.tid)
WHERE w.lock_kind != 'condition' AND w.holder_state IS NOT 'brief'
  -- A wait names the holder during most of it, so the call must cover most of it too.
  AND 2 * (min(w.start_ns + w.duration_ns, c.start_ns + c.duration_ns) - max(w.start_ns, c.start_ns)) > w.duration_ns
GROUP BY c.run_id, c.id, w.lock_id;

CREATE VIEW value_stats AS  -- One row per name that was given to profshim_value().
SELECT run_id, name, count, sum / count AS mean, min, max, last, sum,
       (SELECT zeros FROM value_sites WHERE (run_id, function_id, address, kind, name) = (v.run_id, 0, 0, 'named', v.name)) AS zeros,
       (SELECT ones FROM value_sites WHERE (run_id, function_id, address, kind, name) = (v.run_id, 0, 0, 'named', v.name)) AS ones
FROM named_values AS v;
