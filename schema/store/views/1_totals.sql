CREATE VIEW runs AS  -- One row per recorded command or linked program, with all its descendants.
SELECT id,           -- rises; the latest run has the highest
       label,        -- from `profctl record --label`; may repeat
       command,
       host,
       strftime('%Y-%m-%dT%H:%M:%fZ', started_at_ns / 1e9, 'unixepoch') AS started_at,
       CASE WHEN has_ended THEN strftime('%Y-%m-%dT%H:%M:%fZ', (started_at_ns + duration_ns) / 1e9, 'unixepoch') END
           AS ended_at,  -- NULL while it runs
       exit_status,      -- as a shell reports it; NULL if a linked program ended without exit()
       dropped_events,   -- calls and waits that the logs might have kept; no count or total depends on them
       iif(imported_from IS NOT NULL AND duration_ns = 0, NULL, duration_ns) AS duration_ns,  -- so far
       overhead_ns,      -- spent in the hooks, over all threads: part of total_ns, but of no self_ns
       uncounted_calls,  -- made while the program had no memory to count them in
       incomplete OR EXISTS (SELECT 1 FROM processes WHERE state = 'lost' AND run_id = run_records.id)
                  OR EXISTS (SELECT 1 FROM run_gaps WHERE run_id = run_records.id)
           AS incomplete,  -- 1 if it has `gaps`, or a process ended unseen or damaged its region and so may lack calls
       pruned_until_ns,  -- the size cap has removed detail, such as intervals, from before this time
       sample_event, sample_rate_hz,  -- what measured time; NULL if the run was not sampled
       samples, lost_samples,         -- the lost ones include other records that did not fit the buffers
       cut_samples,                   -- whose stacks are under [truncated]
       on_cpu_ns, sampled_cpu_ns,     -- all time on a core, and the part of it that samples saw
       imported_from, import_note,    -- for a run from `profctl import`: the format, and what it lacks
       (SELECT unit FROM run_metrics WHERE run_id = run_records.id AND is_default) AS amount_unit,
       clock_rate,                    -- these two are an import's unit if that is not time, and the rate that made times
       is_timed,                      -- 0 if calls were only counted, so that all times are NULL
       was_paused,                    -- 1 if the calls and time of a pause are left out
       dropped_calls,                 -- the dropped events that `--keep-all` should have kept
       sampling_note,                 -- what the sampling had to do without, and the setting that would mend it
       nullif(lower(hex(substr(uuid, 1, 4)) || '-' || hex(substr(uuid, 5, 2)) || '-' || hex(substr(uuid, 7, 2)) || '-'
                    || hex(substr(uuid, 9, 2)) || '-' || hex(substr(uuid, 11))), '----')
           AS uuid,  -- the same in every database that has the run
       kernel_cpu_ns,  -- the kernel's own count of a recorded command's CPU time; NULL if unknown
       is_watched,     -- 1 if it is a stretch of a `profctl watch`, whose name is its label
       -- These two are the highest of its processes' in `process_rss`, and never their sum.
       iif(lacks_rss_peak, NULL, peak_rss_bytes) AS peak_rss_bytes, seen_peak_rss_bytes
FROM run_records;

CREATE VIEW run_tags AS  -- One row per tag: from `record --tag`, PROFD_TAGS or the settings file, and `rank` under MPI.
SELECT run_id, name, value FROM tags;

CREATE VIEW filter_rules AS  -- The rules that a run was recorded with, in their order.
SELECT run_id,
       action,   -- 'only', 'under', 'skip' or 'keep-all'
       pattern,
       matched   -- 0 if no function that ran has matched it
FROM rules;

CREATE VIEW function_stats AS  -- One row per function in a run, over all its threads and processes.
SELECT f.run_id,
       f.id AS function_id,
       f.name AS function,  -- module+0xoffset if it has no symbol
       m.name AS module,    -- [region] for a region from profshim.h
       f.file, f.line,      -- where it is defined
       iif(f.sampled AND f.calls = 0, NULL, f.calls)
           AS calls,        -- exact, counted at entry; NULL if it has no hooks
       f.total_ns,          -- with callees; a recursive function's outermost calls only; open calls so far
       f.self_ns,  -- without its callees and the hooks; if sampled, with inlined code
       f.max_ns,    -- the longest call; if estimated, the longest that was seen
       f.estimated,         -- 1 if its time is sampled: it has no hooks, or was counted rather than timed
       f.self_estimated,    -- 1 if self_ns is an estimate, as it also is for the callers of such a function
       f.self_ns + f.inline_shift_ns AS source_self_ns,  -- self time with inlined functions given their own
       -- The two times split into on a core and off it. Estimates, and NULL if the run was not sampled.
       f.total_ns - f.wait_total_ns AS cpu_total_ns, f.self_ns - f.wait_self_ns AS cpu_self_ns,
       f.wait_total_ns, f.wait_self_ns,
       coalesce(f.symbol, f.name) AS symbol,  -- as the linker knows it
       -- The waiting split into ready to run but without a core, and asleep or in I/O. NULL if that is unknown.
       f.preempted_total_ns, f.preempted_self_ns,
       f.wait_total_ns - f.preempted_total_ns AS blocked_total_ns,
       f.wait_self_ns - f.preempted_self_ns AS blocked_self_ns
FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id
WHERE f.calls > 0 OR f.total_ns > 0 OR f.self_ns > 0 OR f.total_ns IS NULL AND EXISTS (
    SELECT 1 FROM run_metrics AS k CROSS JOIN metric_functions AS a ON a.run_id = k.run_id AND a.metric_id = k.id
    WHERE k.run_id = f.run_id AND k.is_default AND a.function_id = f.id AND a.total_amount);

CREATE VIEW call_edges AS  -- One row per caller, callee and source line of the call.
SELECT e.run_id,
       caller.name AS caller,  -- of a callee with hooks, the nearest that has them; NULL if none, as for main
       callee.name AS callee,
       nullif(e.file, '') AS file, nullif(e.line, 0) AS line,  -- of the call site
       iif(e.sampled AND e.calls = 0, NULL, e.calls) AS calls,
       nullif(e.total_ns, 0) AS total_ns,  -- of the callee's outermost calls; NULL on an edge that only recurses
       e.estimated,
       nullif(e.caller_id, 0) AS caller_id, e.callee_id,  -- function_stats.function_id
       e.id AS edge_id
FROM edges AS e
JOIN functions AS callee ON callee.id = e.callee_id
LEFT JOIN functions AS caller ON caller.id = e.caller_id
WHERE e.calls > 0 OR e.total_ns > 0 OR e.sampled;

CREATE VIEW stack_texts AS  -- Behind the views of stacks, and may change between releases.
SELECT s.run_id, s.id AS stack_id,
       (WITH RECURSIVE path(next_id, names) AS (
            SELECT s.id, NULL
            UNION ALL
            SELECT step.parent_id, coalesce(f.name, '[truncated]') || coalesce(';' || path.names, '')
            FROM path JOIN stacks AS step ON step.id = path.next_id
            LEFT JOIN functions AS f ON f.id = step.function_id)
        SELECT names FROM path WHERE next_id = 0) AS stack
FROM stacks AS s;

CREATE VIEW stack_stats AS  -- One row per chain of functions, with some repeats of a recursion cut out.
SELECT s.run_id,
       s.id AS stack_id,
       (SELECT stack FROM stack_texts WHERE stack_id = s.id)
           AS stack,  -- main;outer;leaf, or [truncated];leaf if the callers are not known
       iif(s.sampled AND s.calls = 0, NULL, s.calls) AS calls,  -- also NULL if counted calls may have been here
       s.total_ns, s.self_ns,
       s.estimated, s.self_estimated,  -- as in function_stats
       nullif(s.parent_id, 0) AS parent_id,
       nullif(s.function_id, 0) AS function_id,
       s.total_ns - s.wait_total_ns AS cpu_total_ns, s.self_ns - s.wait_self_ns AS cpu_self_ns,
       s.wait_total_ns, s.wait_self_ns,
       s.preempted_total_ns, s.preempted_self_ns,
       s.wait_total_ns - s.preempted_total_ns AS blocked_total_ns,
       s.wait_self_ns - s.preempted_self_ns AS blocked_self_ns
FROM stacks AS s WHERE NOT s.has_only_metrics;

CREATE VIEW thread_stats AS  -- One row per thread.
SELECT run_id, id AS thread_id,
       nullif(pid, 0) AS pid, nullif(tid, 0) AS tid,  -- NULL in a row for several that could not be told apart
       name,
       nullif(calls, 0) AS calls,
       total_ns,  -- in its outermost functions
       total_ns - wait_total_ns AS cpu_total_ns, wait_total_ns,
       estimated,
       partial,   -- 1 if some of its calls and time are in a row for several
       rank,      -- of its process under MPI, if it has hooks
       preempted_total_ns, wait_total_ns - preempted_total_ns AS blocked_total_ns,
       nullif(command_id, 0) AS command_id  -- in process_commands: the last that its process ran
FROM threads WHERE calls > 0 OR total_ns > 0;

CREATE VIEW process_commands AS  -- One row per process and program that it ran, so an exec begins another.
SELECT run_id, id AS command_id,
       nullif(pid, 0) AS pid,  -- NULL in a row for several, once a run has very many
       program,    -- as the kernel names a process: at most 15 bytes; [not sampled] has the time of none in particular
       command,    -- with its arguments, as typed to a shell; NULL if the process ended before they could be read
       processes,  -- 1, unless the row is for several or the pid was used again
       cpu_ns      -- by the kernel's account; these sum to runs.on_cpu_ns; NULL if the run was not sampled
FROM commands;

CREATE VIEW thread_functions AS  -- Each thread's part of function_stats.
SELECT s.run_id, thread_id, subject_id AS function_id, s.calls,
       iif(f.total_ns IS NULL, NULL, s.total_ns) AS total_ns, iif(f.self_ns IS NULL, NULL, s.self_ns) AS self_ns
FROM shares AS s JOIN functions AS f ON f.id = subject_id WHERE subject = 0
UNION ALL
SELECT t.run_id, t.id, f.id, f.calls - coalesce(sum(s.calls), 0), f.total_ns - coalesce(sum(s.total_ns), 0),
       f.self_ns - coalesce(sum(s.self_ns), 0)
FROM threads AS t JOIN functions AS f ON f.run_id = t.run_id
LEFT JOIN shares AS s ON s.run_id = t.run_id AND s.subject = 0 AND s.subject_id = f.id
WHERE t.is_first GROUP BY t.run_id, t.id, f.id
HAVING f.calls > coalesce(sum(s.calls), 0) OR f.total_ns > coalesce(sum(s.total_ns), 0);

CREATE VIEW thread_stacks AS  -- Each thread's part of stack_stats.
SELECT s.run_id, thread_id, subject_id AS stack_id, iif(k.calls IS NULL, NULL, s.calls) AS calls,
       iif(k.total_ns IS NULL, NULL, s.total_ns) AS total_ns, iif(k.self_ns IS NULL, NULL, s.self_ns) AS self_ns
FROM shares AS s JOIN stacks AS k ON k.id = subject_id WHERE subject = 1
UNION ALL
SELECT t.run_id, t.id, k.id, k.calls - coalesce(sum(s.calls), 0), k.total_ns - coalesce(sum(s.total_ns), 0),
       k.self_ns - coalesce(sum(s.self_ns), 0)
FROM threads AS t JOIN stacks AS k ON k.run_id = t.run_id
LEFT JOIN shares AS s ON s.run_id = t.run_id AND s.subject = 1 AND s.subject_id = k.id
WHERE t.is_first GROUP BY t.run_id, t.id, k.id
HAVING k.calls > coalesce(sum(s.calls), 0) OR k.total_ns > coalesce(sum(s.total_ns), 0);

CREATE VIEW thread_edges AS  -- Each thread's part of call_edges.
SELECT s.run_id, thread_id, subject_id AS edge_id, s.calls, iif(e.total_ns IS NULL, NULL, s.total_ns) AS total_ns
FROM shares AS s JOIN edges AS e ON e.id = subject_id WHERE subject = 2
UNION ALL
SELECT t.run_id, t.id, e.id, e.calls - coalesce(sum(s.calls), 0), e.total_ns - coalesce(sum(s.total_ns), 0)
FROM threads AS t JOIN edges AS e ON e.run_id = t.run_id
LEFT JOIN shares AS s ON s.run_id = t.run_id AND s.subject = 2 AND s.subject_id = e.id
WHERE t.is_first GROUP BY t.run_id, t.id, e.id
HAVING e.calls > coalesce(sum(s.calls), 0) OR e.total_ns > coalesce(sum(s.total_ns), 0);

CREATE VIEW sample_stats AS  -- One row per event and function, straight from the samples, hooks or not.
SELECT s.run_id,
       s.event,          -- as it was named; a 'context-switches' sample is one wait
       f.name AS function,
       m.name AS module,
       s.self_samples,   -- in its own machine code, which includes what was inlined into it
       s.total_samples,  -- with it anywhere on the stack; NULL if the event was sampled without stacks
       s.self_events, s.total_events,  -- how many events they stand for, scaled up if the counter was multiplexed
       s.function_id
FROM samples AS s JOIN functions AS f ON f.id = s.function_id LEFT JOIN modules AS m ON m.id = f.module_id
UNION ALL  -- the events that do not measure time are metrics
SELECT k.run_id, k.event, f.name, m.name, a.self_samples, iif(k.has_callers, a.total_samples, NULL), a.self_amount,
       iif(k.has_callers, a.total_amount, NULL), a.function_id
FROM run_metrics AS k JOIN metric_functions AS a ON a.run_id = k.run_id AND a.metric_id = k.id
JOIN functions AS f ON f.id = a.function_id LEFT JOIN modules AS m ON m.id = f.module_id
WHERE a.self_samples OR k.has_callers AND a.total_samples;

CREATE VIEW function_counters AS  -- Events in each function's own code; NULL where none was sampled.
SELECT run_id, function_id, function, module,
       sum(self_events) FILTER (WHERE event = 'page-faults') AS page_faults,
       sum(self_events) FILTER (WHERE event = 'context-switches') AS context_switches,
       sum(self_events) FILTER (WHERE event = 'cache-misses') AS cache_misses,
       sum(self_events) FILTER (WHERE event = 'cycles') AS cycles,
       sum(self_events) FILTER (WHERE event = 'instructions') AS instructions,
       round(1.0 * sum(self_events) FILTER (WHERE event = 'instructions')
                 / sum(self_events) FILTER (WHERE event = 'cycles'), 2) AS instructions_per_cycle
FROM sample_stats
WHERE self_events > 0 AND event IN ('page-faults', 'context-switches', 'cache-misses', 'cycles', 'instructions')
GROUP BY run_id, function_id;

CREATE VIEW line_samples AS  -- Time on a core by source line.
SELECT l.run_id, l.file, l.line,
       f.name AS function,  -- the one that the line is written in, inlined or not
       l.samples, l.cpu_ns, l.function_id
FROM sampled_lines AS l JOIN functions AS f ON f.id = l.function_id WHERE l.line AND (l.samples OR l.cpu_ns);

CREATE VIEW function_lines AS  -- Each function's self time by line. A call that was inlined counts at the line of the call.
SELECT run_id, function_id, function, file, line,
       note,  -- for a row without a line: [no line] for code that has none, [no samples], or [blocked]
       samples,
       cpu_ns, self_ns,  -- these sum to the function's cpu_self_ns and self_ns
       inlined_cpu_ns    -- in copies that were inlined into other functions, and so part of their self time
FROM (
    -- Each line gets what its running sum adds, so that rounding loses nothing.
    SELECT run_id, function_id, function, nullif(file, '') AS file, nullif(line, 0) AS line,
           iif(line, NULL, '[no line]') AS note, samples,
           CAST(round(cpu_ns * after) AS INTEGER) - CAST(round(cpu_ns * before) AS INTEGER) AS cpu_ns,
           CAST(round(cpu_ns * after) + round(preempted_ns * after) AS INTEGER)
               - CAST(round(cpu_ns * before) + round(preempted_ns * before) AS INTEGER) AS self_ns,
           inlined_cpu_ns
    FROM (SELECT l.run_id, l.function_id, f.name AS function, l.file, l.line, l.self_samples AS samples, l.inlined_cpu_ns,
                 f.self_ns - f.wait_self_ns AS cpu_ns, coalesce(f.preempted_self_ns, 0) AS preempted_ns,
                 coalesce(1.0 * sum(l.self_cpu_ns) OVER so_far / sum(l.self_cpu_ns) OVER whole, 0) AS after,
                 coalesce(1.0 * (sum(l.self_cpu_ns) OVER so_far - l.self_cpu_ns) / sum(l.self_cpu_ns) OVER whole, 0) AS before
          FROM sampled_lines AS l JOIN functions AS f ON f.id = l.function_id
          WHERE l.self_samples OR l.self_cpu_ns OR l.inlined_cpu_ns
          WINDOW whole AS (PARTITION BY l.run_id, l.function_id),
                 so_far AS (PARTITION BY l.run_id, l.function_id ORDER BY l.line, l.file))
    UNION ALL
    SELECT run_id, id, name, NULL, NULL, '[no samples]', 0, self_ns - wait_self_ns,
           self_ns - coalesce(wait_self_ns, 0) + coalesce(preempted_self_ns, 0), 0
    FROM functions AS f
    WHERE self_ns - coalesce(wait_self_ns, 0) + coalesce(preempted_self_ns, 0) != 0
      AND NOT EXISTS (SELECT 1 FROM sampled_lines WHERE run_id = f.run_id AND function_id = f.id AND self_cpu_ns)
    UNION ALL
    SELECT run_id, id, name, NULL, NULL, '[blocked]', 0, 0, wait_self_ns - coalesce(preempted_self_ns, 0), 0
    FROM functions WHERE wait_self_ns != coalesce(preempted_self_ns, 0));

CREATE VIEW calibrations AS  -- The newest measurements of the clock's rate, oldest first.
SELECT source,     -- what the rate was measured against
       ticks_per_second,
       error_ppm,  -- the measurement's uncertainty, in parts per million
       strftime('%Y-%m-%dT%H:%M:%fZ', measured_at_ns / 1e9, 'unixepoch') AS measured_at
FROM calibration_records ORDER BY id;
