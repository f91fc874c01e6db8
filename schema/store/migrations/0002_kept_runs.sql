ALTER TABLE run_records ADD COLUMN was_merged INTEGER NOT NULL DEFAULT 0;
ALTER TABLE run_records ADD COLUMN kernel_cpu_ns INTEGER;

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

-- How many of the threads that came to the site may have had a stack whose size wrapped.
ALTER TABLE adjoint_sites ADD COLUMN wrap_doubts INTEGER NOT NULL DEFAULT 0;
