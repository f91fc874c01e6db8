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
ALTER TABLE stacks ADD COLUMN preempted_total_ns INTEGER;
ALTER TABLE stacks ADD COLUMN preempted_self_ns INTEGER;
ALTER TABLE stacks ADD COLUMN sliced_preempted_total_ns INTEGER DEFAULT 0;
ALTER TABLE stacks ADD COLUMN sliced_preempted_self_ns INTEGER DEFAULT 0;
ALTER TABLE threads ADD COLUMN preempted_total_ns INTEGER;
ALTER TABLE deltas ADD COLUMN preempted_total_ns INTEGER;
ALTER TABLE deltas ADD COLUMN preempted_self_ns INTEGER;

-- Format 1 scaled a histogram up from the calls that were timed, and did not note how many those were.
ALTER TABLE histograms ADD COLUMN timed_calls INTEGER;
ALTER TABLE histograms ADD COLUMN long_buckets TEXT;
-- It left it to the view to keep percentiles within the longest call.
UPDATE histograms SET (p50_ns, p90_ns, p99_ns, p999_ns) = (
    SELECT min(p50_ns, max_ns), min(p90_ns, max_ns), min(p99_ns, max_ns), min(p999_ns, max_ns)
    FROM functions WHERE id = function_id)
WHERE p999_ns > (SELECT max_ns FROM functions WHERE id = function_id);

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
