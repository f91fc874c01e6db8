CREATE VIEW runs AS  -- One row per recorded command or linked program, with all its descendants.
SELECT id,           -- rises; the latest run has the highest
       label,        -- from `profctl record --label`; may repeat
       command,
       host,
       strftime('%Y-%m-%dT%H:%M:%fZ', started_at_ns / 1e9, 'unixepoch') AS started_at,
       CASE WHEN has_ended THEN strftime('%Y-%m-%dT%H:%M:%fZ', (started_at_ns + duration_ns) / 1e9, 'unixepoch') END
           AS ended_at,  -- NULL while it runs
       exit_status,      -- as a shell reports it; NULL if a linked program ended without exit()
       dropped_events,   -- calls that call_log might have kept; no count or total depends on them
       duration_ns,      -- so far
       overhead_ns,      -- spent in the hooks, over all threads: part of total_ns, but of no self_ns
       uncounted_calls,  -- made while the program had no memory to count them in
       incomplete OR EXISTS (SELECT 1 FROM processes WHERE state = 'lost' AND run_id = run_records.id)
           AS incomplete,  -- 1 if a process ended unseen or damaged its region, so that its last calls may be missing
       pruned_until_ns   -- the size cap has removed intervals and kept calls from before this time
FROM run_records;

CREATE VIEW function_stats AS  -- One row per function in a run, over all its threads and processes.
SELECT f.run_id,
       f.id AS function_id,
       f.name AS function,  -- module+0xoffset if it has no symbol
       m.name AS module,
       f.file, f.line,      -- where it is defined
       f.calls,             -- exact, counted at entry
       f.total_ns,          -- with callees; a recursive function's outermost calls only; open calls so far
       min(f.self_ns, f.total_ns) AS self_ns,  -- without callees that have hooks, and without the hooks
       min(f.max_ns, f.total_ns) AS max_ns,    -- the longest call; if estimated, the longest that was seen
       f.estimated,         -- 1 if it was so hot and tiny that most calls were counted without being timed
       f.self_estimated     -- 1 if self_ns is an estimate, as it also is for the callers of such a function
FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id;

CREATE VIEW call_edges AS  -- One row per caller, callee and source line of the call.
SELECT e.run_id,
       caller.name AS caller,  -- the nearest function with hooks; NULL if there is none, as for main
       callee.name AS callee,
       nullif(e.file, '') AS file, nullif(e.line, 0) AS line,  -- of the call site
       e.calls,
       e.total_ns,             -- of the callee's outermost calls, so 0 on an edge that only recurses
       e.estimated,
       nullif(e.caller_id, 0) AS caller_id, e.callee_id  -- function_stats.function_id
FROM edges AS e
JOIN functions AS callee ON callee.id = e.callee_id
LEFT JOIN functions AS caller ON caller.id = e.caller_id
WHERE e.calls > 0 OR e.total_ns > 0;

CREATE VIEW stack_stats AS  -- One row per chain of functions. A recursive call counts in its first ancestor's row.
SELECT s.run_id,
       s.id AS stack_id,
       (WITH RECURSIVE path(next_id, names) AS (
            SELECT s.id, NULL
            UNION ALL
            SELECT step.parent_id, coalesce(f.name, '[truncated]') || coalesce(';' || path.names, '')
            FROM path JOIN stacks AS step ON step.id = path.next_id
            LEFT JOIN functions AS f ON f.id = step.function_id)
        SELECT names FROM path WHERE next_id = 0)
           AS stack,  -- main;outer;leaf, or [truncated];leaf once a program has too many stacks
       s.calls, s.total_ns, s.self_ns,
       s.estimated, s.self_estimated,  -- as in function_stats
       nullif(s.parent_id, 0) AS parent_id,
       nullif(s.function_id, 0) AS function_id
FROM stacks AS s;

CREATE VIEW call_log AS  -- Single calls: each function's 16 slowest, and an even sample of 16.
SELECT c.id, c.run_id, c.pid, c.tid,
       f.name AS function,
       c.stack_id,
       c.start_ns,     -- from the run's start
       c.duration_ns,
       c.estimated,    -- 1 if it was not timed, but seen to stand still for at least this long
       c.function_id
FROM kept_calls AS c JOIN functions AS f ON f.id = c.function_id;

CREATE VIEW function_intervals AS  -- What each function added between two times: by the second, coarser with age.
SELECT i.run_id, i.start_ns, i.end_ns,
       d.subject_id AS function_id,
       (SELECT name FROM functions WHERE id = d.subject_id) AS function,
       d.calls, d.total_ns, d.self_ns
FROM intervals AS i JOIN deltas AS d ON d.interval_id = i.id
WHERE i.subject = 'function';

CREATE VIEW stack_intervals AS  -- The same for stacks, in intervals of up to a minute where there are many.
SELECT i.run_id, i.start_ns, i.end_ns, d.subject_id AS stack_id, d.calls, d.total_ns, d.self_ns
FROM intervals AS i JOIN deltas AS d ON d.interval_id = i.id
WHERE i.subject = 'stack'
UNION ALL  -- the newest interval, which is not cut off yet
SELECT s.run_id, r.stacks_sliced_until_ns, r.duration_ns, s.id,
       s.calls - s.sliced_calls, s.total_ns - s.sliced_total_ns, s.self_ns - s.sliced_self_ns
FROM stacks AS s JOIN run_records AS r ON r.id = s.run_id
WHERE s.calls != s.sliced_calls OR s.total_ns != s.sliced_total_ns;

CREATE VIEW calibrations AS  -- The newest measurements of the clock's rate, oldest first.
SELECT source,     -- what the rate was measured against
       ticks_per_second,
       error_ppm,  -- the measurement's uncertainty, in parts per million
       strftime('%Y-%m-%dT%H:%M:%fZ', measured_at_ns / 1e9, 'unixepoch') AS measured_at
FROM calibration_records ORDER BY id;
