CREATE TABLE run_records (  -- Behind the view `runs`. Tables may change between releases; views do not.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid BLOB NOT NULL UNIQUE,
    label TEXT,
    command TEXT,
    host TEXT,
    started_at_ns INTEGER NOT NULL,             -- Unix time
    duration_ns INTEGER NOT NULL DEFAULT 0,     -- so far
    has_ended INTEGER NOT NULL DEFAULT 0,
    exit_status INTEGER,
    dropped_events INTEGER NOT NULL DEFAULT 0,
    uncounted_calls INTEGER NOT NULL DEFAULT 0,
    overhead_ns INTEGER NOT NULL DEFAULT 0,
    incomplete INTEGER NOT NULL DEFAULT 0,
    pruned_until_ns INTEGER NOT NULL DEFAULT 0,
    stacks_sliced_until_ns INTEGER NOT NULL DEFAULT 0,
    sample_event TEXT,
    sample_rate_hz INTEGER,
    sampling_note TEXT,
    samples INTEGER NOT NULL DEFAULT 0,
    lost_samples INTEGER NOT NULL DEFAULT 0,
    cut_samples INTEGER NOT NULL DEFAULT 0,
    on_cpu_ns INTEGER NOT NULL DEFAULT 0,
    sampled_cpu_ns INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE processes (  -- One row per region and recorder, so that a restarted daemon carries on where the last stopped.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    region BLOB NOT NULL UNIQUE,   -- for `profctl record` itself, the run's uuid
    run_id INTEGER NOT NULL,
    boot_id TEXT NOT NULL,
    pid_namespace INTEGER NOT NULL,
    pid INTEGER NOT NULL,          -- as the process sees itself
    visible_pid INTEGER NOT NULL,  -- as the daemon sees it, or 0
    start_time INTEGER NOT NULL,   -- from /proc/PID/stat
    is_root INTEGER NOT NULL,      -- its exit status is the run's
    state TEXT NOT NULL            -- 'running', 'ended', or 'lost' if it went unseen
);
CREATE INDEX processes_by_state ON processes (state, run_id);
CREATE INDEX processes_by_pid ON processes (pid, start_time);

CREATE TABLE checkpoints (  -- The counters of a running process that the totals already include.
    process_id INTEGER NOT NULL,
    lane INTEGER NOT NULL,
    part INTEGER NOT NULL,
    counters BLOB NOT NULL,
    PRIMARY KEY (process_id, lane, part)
);

CREATE TABLE modules (  -- The executables and libraries of a run.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    build_id TEXT NOT NULL,  -- hexadecimal; without one, the file's inode, size and time
    name TEXT,
    path TEXT,
    UNIQUE (run_id, build_id)
);

CREATE TABLE functions (  -- Behind the view `function_stats`.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    module_id INTEGER NOT NULL,
    address INTEGER NOT NULL,  -- in the module's ELF file
    name TEXT NOT NULL,
    file TEXT,
    line INTEGER,
    calls INTEGER,
    total_ns INTEGER,
    self_ns INTEGER,
    max_ns INTEGER,
    estimated INTEGER NOT NULL,
    self_estimated INTEGER NOT NULL,
    sampled INTEGER NOT NULL,  -- some of its time is known from samples alone
    wait_total_ns INTEGER,
    wait_self_ns INTEGER,
    inline_shift_ns INTEGER NOT NULL,  -- from self_ns to source_self_ns
    UNIQUE (run_id, module_id, address)
);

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
    -- How much of the totals was already copied to `deltas`.
    sliced_calls INTEGER NOT NULL DEFAULT 0,
    sliced_total_ns INTEGER NOT NULL DEFAULT 0,
    sliced_self_ns INTEGER NOT NULL DEFAULT 0,
    sliced_wait_total_ns INTEGER DEFAULT 0,
    sliced_wait_self_ns INTEGER DEFAULT 0,
    UNIQUE (run_id, parent_id, function_id)
);

CREATE TABLE kept_calls (  -- Behind the view `call_log`.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    stack_id INTEGER NOT NULL,
    pid INTEGER,
    tid INTEGER,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    lot INTEGER NOT NULL,  -- random; a function's lowest lots are its even sample
    estimated INTEGER NOT NULL
);
CREATE INDEX kept_calls_by_function ON kept_calls (run_id, function_id);

CREATE TABLE intervals (  -- Stretches of a run's time, for time windows. Older ones are merged into longer ones.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    subject TEXT NOT NULL,  -- 'function' or 'stack'
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    grain_s INTEGER NOT NULL DEFAULT 1  -- how far it has been merged
);
CREATE INDEX intervals_by_run ON intervals (run_id, subject, start_ns);
CREATE INDEX intervals_by_grain ON intervals (grain_s);

CREATE TABLE deltas (  -- What a function or a stack added to its totals in one interval.
    interval_id INTEGER NOT NULL,
    subject_id INTEGER NOT NULL,
    calls INTEGER,
    total_ns INTEGER,
    self_ns INTEGER,
    wait_total_ns INTEGER,
    wait_self_ns INTEGER,
    PRIMARY KEY (interval_id, subject_id)
) WITHOUT ROWID;

CREATE TABLE samples (  -- Behind the view `sample_stats`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    event TEXT NOT NULL,
    self_samples INTEGER NOT NULL,
    total_samples INTEGER,
    self_events INTEGER NOT NULL,
    total_events INTEGER,
    PRIMARY KEY (run_id, function_id, event)
) WITHOUT ROWID;

CREATE TABLE sampled_lines (  -- Behind the view `line_samples`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    file TEXT NOT NULL,
    samples INTEGER NOT NULL,
    cpu_ns INTEGER NOT NULL,
    PRIMARY KEY (run_id, function_id, line, file)
) WITHOUT ROWID;

CREATE TABLE calibration_records (  -- Behind the view `calibrations`.
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    ticks_per_second REAL NOT NULL,
    error_ppm REAL NOT NULL,
    measured_at_ns INTEGER NOT NULL
);
