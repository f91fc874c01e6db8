ALTER TABLE run_records ADD COLUMN was_merged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run_records ADD COLUMN kernel_cpu_ns INTEGER;
ALTER TABLE run_records ADD COLUMN is_watched INTEGER NOT NULL DEFAULT 0;

-- Format 1 did not note a merge, but a merged run has no processes. A run also loses those along with its detail. Such
-- a one is taken for merged unless it is of a host that records here, and fits the order in which runs began.
UPDATE run_records SET was_merged = 1 WHERE id IN (
    SELECT id FROM (SELECT *, max(started_at_ns) OVER (ORDER BY id) AS latest_start_ns FROM run_records)
    WHERE imported_from IS NULL AND id NOT IN (SELECT run_id FROM processes)
      AND (pruned_until_ns = 0 OR started_at_ns + duration_ns < latest_start_ns
           OR host NOT IN (SELECT r.host FROM processes AS p JOIN run_records AS r ON r.id = p.run_id)));

CREATE TABLE removals (  -- Behind the view `size_cap_log`.
    run INTEGER PRIMARY KEY,      -- its id, under a name that refers to nothing, since the run may be gone
    is_deleted INTEGER NOT NULL,  -- or else it lost detail
    removed_at_ns INTEGER NOT NULL
);

CREATE TABLE watch_records (  -- Behind the view `watches`. A daemon that starts takes over those of one that has gone.
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    target_start_time INTEGER NOT NULL,  -- of a pid; these two as in /proc/PID/stat
    daemon_start_time INTEGER NOT NULL,
    daemon_pid INTEGER NOT NULL,
    host TEXT NOT NULL,
    boot_id TEXT NOT NULL,
    is_in_settings INTEGER NOT NULL,
    collected_at_ns INTEGER NOT NULL,    -- Unix time
    processes INTEGER NOT NULL,
    threads INTEGER NOT NULL,
    refused_processes INTEGER NOT NULL,
    problem TEXT,
    daemon_cpu_share REAL
);

CREATE TABLE heap_totals (  -- Behind the view `process_heap`.
    run_id INTEGER NOT NULL,
    process_key INTEGER NOT NULL,  -- random, since a pid is used again, and stays the same across exec
    pid INTEGER NOT NULL,
    command TEXT NOT NULL,
    allocations INTEGER NOT NULL,
    frees INTEGER NOT NULL,
    short_lived_allocations INTEGER NOT NULL,
    allocated_bytes INTEGER NOT NULL,
    peak_bytes INTEGER NOT NULL,
    live_bytes INTEGER NOT NULL,
    mapped_bytes INTEGER NOT NULL,
    live_mapped_bytes INTEGER NOT NULL,
    sample_bytes INTEGER NOT NULL,
    peak_estimated INTEGER NOT NULL,
    PRIMARY KEY (run_id, process_key)
) WITHOUT ROWID;

CREATE TABLE heap_size_classes (  -- Behind the view `heap_sizes`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,  -- 0 is [truncated]
    high_bytes INTEGER NOT NULL,
    allocations INTEGER NOT NULL,
    allocated_bytes INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    PRIMARY KEY (run_id, function_id, high_bytes)
) WITHOUT ROWID;

CREATE TABLE run_gaps (  -- Behind the view `gaps`.
    run_id INTEGER NOT NULL,
    missing TEXT NOT NULL,
    cause TEXT NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER,
    PRIMARY KEY (run_id, missing, cause, start_ns)
) WITHOUT ROWID;

-- The parts of the wait_ times that were spent waiting for a core. Format 1 did not know them.
ALTER TABLE functions ADD COLUMN preempted_total_ns INTEGER;
ALTER TABLE functions ADD COLUMN preempted_self_ns INTEGER;
ALTER TABLE threads ADD COLUMN preempted_total_ns INTEGER;

-- Format 1 scaled a histogram up from the calls that were timed, and did not note how many those were.
ALTER TABLE histograms ADD COLUMN timed_calls INTEGER;
ALTER TABLE histograms ADD COLUMN long_buckets TEXT;
-- It left it to the view to keep percentiles within the longest call.
UPDATE histograms SET (p50_ns, p90_ns, p99_ns, p999_ns) = (
    SELECT min(p50_ns, max_ns), min(p90_ns, max_ns), min(p99_ns, max_ns), min(p999_ns, max_ns)
    FROM functions WHERE id = function_id)
WHERE p999_ns > (SELECT max_ns FROM functions WHERE id = function_id);

-- Format 1 had a row for each function, stack, edge and thread in an interval, and implied the newest of a stack or an
-- edge by that one's own row. They become packed figures, as schema/store/figures.h describes them.
CREATE TEMP TABLE old_deltas AS
SELECT run_id, start_ns, end_ns, grain_s,
       CASE subject WHEN 'function' THEN 1 WHEN 'stack' THEN 2 WHEN 'edge' THEN 3 ELSE 4 END AS subject,
       subject_id AS id, calls, total_ns, self_ns, wait_total_ns, wait_self_ns
FROM intervals JOIN deltas ON interval_id = id
UNION ALL
SELECT run_id, stacks_sliced_until_ns, duration_ns, 1, 2, s.id, calls - sliced_calls, total_ns - sliced_total_ns,
       self_ns - sliced_self_ns, wait_total_ns - sliced_wait_total_ns, wait_self_ns - sliced_wait_self_ns
FROM stacks AS s JOIN run_records AS r ON r.id = run_id WHERE calls != sliced_calls OR total_ns != sliced_total_ns
UNION ALL
SELECT run_id, stacks_sliced_until_ns, duration_ns, 1, 3, e.id, calls - sliced_calls, total_ns - sliced_total_ns, 0, 0, 0
FROM edges AS e JOIN run_records AS r ON r.id = run_id WHERE calls != sliced_calls OR total_ns != sliced_total_ns;
UPDATE old_deltas SET calls = coalesce(calls, 0), total_ns = coalesce(total_ns, 0), self_ns = coalesce(self_ns, 0),
                      wait_total_ns = coalesce(wait_total_ns, 0), wait_self_ns = coalesce(wait_self_ns, 0);
DROP VIEW IF EXISTS function_intervals;
DROP VIEW IF EXISTS stack_intervals;
DROP VIEW IF EXISTS edge_intervals;
DROP VIEW IF EXISTS thread_intervals;
DROP TABLE deltas;
DROP TABLE intervals;

CREATE TABLE intervals (  -- Stretches of a run's time, for time windows. Older ones are merged into longer ones.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    middle_at_ns INTEGER NOT NULL,       -- Unix time
    grain_s INTEGER NOT NULL DEFAULT 1,  -- how far it has been merged
    total_ns INTEGER,                    -- these three are behind the view `activity`
    wait_ns INTEGER,
    preempted_ns INTEGER
);
CREATE INDEX intervals_by_run ON intervals (run_id, start_ns);
CREATE INDEX intervals_by_age ON intervals (grain_s, middle_at_ns, run_id);

CREATE TABLE interval_figures (  -- Behind the view `interval_rows`: what was added to the run's totals in one interval.
    interval_id INTEGER PRIMARY KEY,
    packed BLOB NOT NULL
);

INSERT INTO intervals (run_id, start_ns, end_ns, middle_at_ns, grain_s, total_ns, wait_ns)
SELECT run_id, start_ns, end_ns, started_at_ns + (start_ns + end_ns) / 2, max(grain_s),
       sum(total_ns) FILTER (WHERE subject = 4), sum(wait_total_ns) FILTER (WHERE subject = 4)
FROM old_deltas JOIN run_records AS r ON r.id = run_id GROUP BY run_id, start_ns, end_ns;
INSERT INTO interval_figures (interval_id, packed)
WITH reduced AS (
    SELECT run_id, start_ns, end_ns, subject, id, calls, total_ns - self_ns * (subject = 2) AS total_ns, self_ns,
           wait_total_ns - wait_self_ns * (subject = 2) AS wait_total_ns, wait_self_ns FROM old_deltas
    UNION ALL
    SELECT d.run_id, start_ns, end_ns, 2, parent_id, 0, -d.total_ns, 0, -d.wait_total_ns, 0
    FROM old_deltas AS d JOIN stacks USING (id) WHERE subject = 2 AND parent_id)
SELECT i.id, sum_packed(replace(printf('%dD%dA%dA0A%dA%dA0A%dC%dF', subject, calls, self_ns - wait_self_ns, wait_self_ns,
                                       d.total_ns - wait_total_ns, wait_total_ns, d.id), '-', 'B'))
FROM reduced AS d JOIN intervals AS i USING (run_id, start_ns, end_ns) GROUP BY i.id;
DROP TABLE old_deltas;

CREATE TABLE run_metrics (  -- Behind the view `metrics`.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    part INTEGER NOT NULL DEFAULT 0,         -- 0 is the whole metric; schema/store/metric_rows.h has the others
    process_key INTEGER NOT NULL DEFAULT 0,  -- of a part
    unit TEXT NOT NULL,
    rule TEXT NOT NULL,
    event TEXT,
    has_callers INTEGER NOT NULL DEFAULT 1,
    has_stacks INTEGER NOT NULL DEFAULT 1,
    is_default INTEGER NOT NULL DEFAULT 0,
    estimated INTEGER NOT NULL DEFAULT 0,
    amount INTEGER NOT NULL DEFAULT 0,
    variance REAL NOT NULL DEFAULT 0,
    UNIQUE (run_id, name, part, process_key)
);

CREATE TABLE metric_functions (  -- Behind the view `function_metrics`.
    run_id INTEGER NOT NULL,
    metric_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    total_amount INTEGER NOT NULL,
    self_amount INTEGER NOT NULL,
    total_variance REAL NOT NULL DEFAULT 0,
    self_variance REAL NOT NULL DEFAULT 0,
    total_samples INTEGER NOT NULL DEFAULT 0,
    self_samples INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, metric_id, function_id)
) WITHOUT ROWID;

CREATE TABLE metric_stacks (  -- Behind the view `stack_metrics`.
    run_id INTEGER NOT NULL,
    metric_id INTEGER NOT NULL,
    stack_id INTEGER NOT NULL,
    total_amount INTEGER NOT NULL,
    self_amount INTEGER NOT NULL,
    total_variance REAL NOT NULL DEFAULT 0,
    self_variance REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, metric_id, stack_id)
) WITHOUT ROWID;

CREATE TABLE metric_edges (  -- Behind the view `edge_metrics`. What is unknown is 0 or '', as in `edges`.
    run_id INTEGER NOT NULL,
    metric_id INTEGER NOT NULL,
    caller_id INTEGER NOT NULL,
    callee_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    file TEXT NOT NULL,
    total_amount INTEGER NOT NULL,
    total_variance REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, metric_id, caller_id, callee_id, line, file)
) WITHOUT ROWID;

CREATE TABLE metric_lines (  -- Behind the view `line_metrics`.
    run_id INTEGER NOT NULL,
    metric_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    file TEXT NOT NULL,
    self_amount INTEGER NOT NULL,
    self_variance REAL NOT NULL DEFAULT 0,
    total_amount INTEGER NOT NULL DEFAULT 0,  -- here: in inlined copies, and so in the self amount of other functions
    total_variance REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, metric_id, function_id, line, file)
) WITHOUT ROWID;

CREATE TABLE interval_metrics (  -- Behind the views `metric_growth` and `stack_growth`.
    interval_id INTEGER NOT NULL,
    metric_id INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    packed BLOB NOT NULL,  -- see schema/store/metric_changes.h
    PRIMARY KEY (interval_id, metric_id)
);

-- Format 1 had the figures of an import that are not time in columns of their own.
INSERT INTO run_metrics (id, run_id, name, unit, rule, is_default, amount)
SELECT id, id, replace(amount_unit, '-', '_'), amount_unit, 'sum', 1,
       (SELECT coalesce(sum(self_amount), 0) FROM functions WHERE run_id = r.id)
FROM run_records AS r WHERE amount_unit IS NOT NULL;
INSERT INTO metric_functions (run_id, metric_id, function_id, total_amount, self_amount)
SELECT run_id, run_id, id, total_amount, self_amount FROM functions WHERE total_amount OR self_amount;
INSERT INTO metric_stacks (run_id, metric_id, stack_id, total_amount, self_amount)
SELECT run_id, run_id, id, total_amount, self_amount FROM stacks WHERE total_amount OR self_amount;
INSERT INTO metric_edges (run_id, metric_id, caller_id, callee_id, line, file, total_amount)
SELECT run_id, run_id, caller_id, callee_id, line, file, total_amount FROM edges WHERE total_amount;

-- It had sampled events by function alone. Those that do not measure time become metrics.
INSERT OR IGNORE INTO run_metrics (run_id, name, unit, rule, event, has_callers, has_stacks, amount)
SELECT run_id, replace(event, '-', '_'), 'count', 'sum', event, count(total_events) = count(*), 0, sum(self_events)
FROM samples JOIN run_records AS r ON r.id = run_id WHERE event IS NOT sample_event GROUP BY run_id, event;
INSERT INTO metric_functions (run_id, metric_id, function_id, total_amount, self_amount, total_samples, self_samples,
                              total_variance, self_variance)
SELECT run_id, m.id, function_id, coalesce(total_events, 0), self_events, coalesce(total_samples, 0), self_samples,
       iif(total_events > total_samples, total_events * (1.0 * total_events / total_samples - 1), 0),
       iif(self_events > self_samples, self_events * (1.0 * self_events / self_samples - 1), 0)
FROM samples JOIN run_metrics AS m USING (run_id, event);
UPDATE run_metrics AS m SET (variance, estimated) = (
    SELECT total(self_variance), total(self_variance) > 0 FROM metric_functions WHERE run_id = m.run_id AND metric_id = m.id);
DELETE FROM samples WHERE (run_id, event) IN (SELECT run_id, event FROM run_metrics);

PRAGMA writable_schema = ON;  -- or else a user's view that rests on those above would be in the way
ALTER TABLE run_records DROP COLUMN stacks_sliced_until_ns;
ALTER TABLE run_records DROP COLUMN amount_unit;
ALTER TABLE functions DROP COLUMN total_amount;
ALTER TABLE functions DROP COLUMN self_amount;
PRAGMA writable_schema = OFF;

-- These two are made anew, which is quicker than dropping ten columns.
CREATE TEMP TABLE old_edges AS SELECT * FROM edges;
CREATE TEMP TABLE old_stacks AS SELECT * FROM stacks;
DROP TABLE edges;
DROP TABLE stacks;

CREATE TABLE edges (  -- Behind the view `call_edges`. What is unknown is 0 or '' here, so that it can be a key.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    caller_id INTEGER NOT NULL,
    callee_id INTEGER NOT NULL,
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    calls INTEGER,
    total_ns INTEGER,
    estimated INTEGER NOT NULL,
    sampled INTEGER NOT NULL,
    UNIQUE (run_id, caller_id, callee_id, line, file)
);

CREATE TABLE stacks (  -- Behind the view `stack_stats`.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    parent_id INTEGER NOT NULL,    -- 0 at the root
    function_id INTEGER NOT NULL,  -- 0 is [truncated]
    calls INTEGER,
    total_ns INTEGER,
    self_ns INTEGER,
    estimated INTEGER NOT NULL,
    self_estimated INTEGER NOT NULL,
    sampled INTEGER NOT NULL,  -- some of its time is known from samples alone
    wait_total_ns INTEGER,
    wait_self_ns INTEGER,
    preempted_total_ns INTEGER,
    preempted_self_ns INTEGER,
    edge_id INTEGER NOT NULL DEFAULT 0,  -- that packed figures give its total to, or 0
    host_id INTEGER NOT NULL DEFAULT 0,  -- the function that they give its self time to, or 0
    has_only_metrics INTEGER NOT NULL DEFAULT 0,  -- so that no list of time shows it
    UNIQUE (run_id, parent_id, function_id)
);

INSERT INTO edges (id, run_id, caller_id, callee_id, file, line, calls, total_ns, estimated, sampled)
SELECT id, run_id, caller_id, callee_id, file, line, calls, total_ns, estimated, sampled FROM old_edges;
INSERT INTO stacks (id, run_id, parent_id, function_id, calls, total_ns, self_ns, estimated, self_estimated, sampled,
                    wait_total_ns, wait_self_ns)
SELECT id, run_id, parent_id, function_id, calls, total_ns, self_ns, estimated, self_estimated, sampled,
       wait_total_ns, wait_self_ns FROM old_stacks;
DROP TABLE old_edges;
DROP TABLE old_stacks;

CREATE TABLE log_periods (  -- The stretches of a run whose kept calls and waits are yet to be thinned.
    run_id INTEGER NOT NULL,
    grain_s INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    PRIMARY KEY (run_id, grain_s, start_ns)
) WITHOUT ROWID;
DROP INDEX kept_calls_by_function;
CREATE INDEX kept_calls_by_function ON kept_calls (run_id, function_id, start_ns);
DROP INDEX kept_waits_by_lock;
CREATE INDEX kept_waits_by_lock ON kept_waits (run_id, lock_id, start_ns);

-- The views of format 1 kept its estimates within bounds. Its rows now hold what those views showed.
UPDATE functions SET self_ns = total_ns, inline_shift_ns = inline_shift_ns + self_ns - total_ns WHERE self_ns > total_ns;
UPDATE functions SET max_ns = total_ns WHERE max_ns > total_ns;
UPDATE functions SET wait_total_ns = min(wait_total_ns, total_ns), wait_self_ns = min(wait_self_ns, self_ns)
WHERE wait_total_ns > total_ns OR wait_self_ns > self_ns;
UPDATE stacks SET wait_total_ns = min(wait_total_ns, total_ns), wait_self_ns = min(wait_self_ns, self_ns)
WHERE wait_total_ns > total_ns OR wait_self_ns > self_ns;
UPDATE threads SET wait_total_ns = total_ns WHERE wait_total_ns > total_ns;
UPDATE shares SET total_ns = max(total_ns, 0), self_ns = max(self_ns, 0) WHERE total_ns < 0 OR self_ns < 0;

-- How many of the threads that came to the site may have had a stack whose size wrapped.
ALTER TABLE adjoint_sites ADD COLUMN wrap_doubts INTEGER NOT NULL DEFAULT 0;

CREATE TABLE run_probes (  -- Behind the view `probes`.
    run_id INTEGER NOT NULL,
    module TEXT NOT NULL,
    address INTEGER NOT NULL,
    function TEXT,
    outcome TEXT NOT NULL,
    reason TEXT,
    PRIMARY KEY (run_id, module, address)
) WITHOUT ROWID;

-- Resident memory. `peak_rss_bytes` is the highest of the marks that were read, and the run's peak unless one is lacking.
ALTER TABLE run_records ADD COLUMN peak_rss_bytes INTEGER;
ALTER TABLE run_records ADD COLUMN seen_peak_rss_bytes INTEGER;
ALTER TABLE run_records ADD COLUMN lacks_rss_peak INTEGER NOT NULL DEFAULT 0;
ALTER TABLE intervals ADD COLUMN rss_bytes INTEGER;
ALTER TABLE intervals ADD COLUMN most_rss_bytes INTEGER;

CREATE TABLE rss_processes (  -- Behind the view `process_rss`.
    run_id INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    name TEXT,
    rss_bytes INTEGER,
    peak_rss_bytes INTEGER,
    seen_peak_rss_bytes INTEGER NOT NULL,
    end_ns INTEGER,
    PRIMARY KEY (run_id, pid)
) WITHOUT ROWID;

CREATE TABLE rss_readings (  -- Behind the view `process_rss_intervals`. A row holds until the process's next one.
    run_id INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,  -- of an interval in which it changed
    rss_bytes INTEGER,
    most_rss_bytes INTEGER NOT NULL,
    PRIMARY KEY (run_id, pid, start_ns)
) WITHOUT ROWID;

-- The names of the functions that only take or release the lock for their callers, each between newlines.
ALTER TABLE locks ADD COLUMN wrappers TEXT;

CREATE TABLE commands (  -- Behind the view `process_commands`. A pid of 0 stands for several.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    program TEXT NOT NULL,
    command TEXT,
    processes INTEGER NOT NULL,
    cpu_ns INTEGER
);
CREATE INDEX commands_by_run ON commands (run_id);
ALTER TABLE threads ADD COLUMN command_id INTEGER NOT NULL DEFAULT 0;

-- Behind the view `function_lines`; SampledLine in schema/model/run.h says what they are. Line 0 is code without one.
ALTER TABLE sampled_lines ADD COLUMN self_samples INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sampled_lines ADD COLUMN self_cpu_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sampled_lines ADD COLUMN inlined_cpu_ns INTEGER NOT NULL DEFAULT 0;
-- Format 1 did not note where a call was inlined, so that part of a function's self time has no line.
UPDATE sampled_lines SET self_samples = samples, self_cpu_ns = cpu_ns
WHERE function_id IN (SELECT id FROM functions WHERE self_ns > 0);
UPDATE sampled_lines SET inlined_cpu_ns = cpu_ns WHERE self_cpu_ns = 0;
INSERT INTO sampled_lines (run_id, function_id, line, file, samples, cpu_ns, self_cpu_ns)
SELECT f.run_id, f.id, 0, '', 0, 0, f.self_ns - f.wait_self_ns - sum(l.self_cpu_ns)
FROM sampled_lines AS l JOIN functions AS f ON f.id = l.function_id
GROUP BY f.id HAVING f.self_ns - f.wait_self_ns > sum(l.self_cpu_ns);

CREATE TABLE source_units (  -- For a file that defines a function: a compiled one that includes it, or names it in #line.
    run_id INTEGER NOT NULL,
    file TEXT NOT NULL,
    unit TEXT NOT NULL,
    PRIMARY KEY (run_id, file)
) WITHOUT ROWID;
