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
    sampled_cpu_ns INTEGER NOT NULL DEFAULT 0,
    is_timed INTEGER NOT NULL DEFAULT 1,
    was_paused INTEGER NOT NULL DEFAULT 0,
    timeline_calls INTEGER NOT NULL DEFAULT 0,
    dropped_calls INTEGER NOT NULL DEFAULT 0,
    imported_from TEXT,  -- the format's name
    import_note TEXT,
    amount_unit TEXT,    -- of the _amount columns, which only imports without a clock rate have
    clock_rate REAL
);

CREATE TABLE tags (  -- Behind the view `run_tags`.
    run_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run_id, name)
) WITHOUT ROWID;

CREATE TABLE rules (  -- Behind the view `filter_rules`.
    run_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    action TEXT NOT NULL,
    pattern TEXT NOT NULL,
    matched INTEGER NOT NULL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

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
    symbol TEXT,               -- as the linker knows it, if that is not its name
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
    total_amount INTEGER,
    self_amount INTEGER,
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
    sliced_calls INTEGER NOT NULL DEFAULT 0,  -- as in `stacks`
    sliced_total_ns INTEGER DEFAULT 0,
    total_amount INTEGER,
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
    sliced_total_ns INTEGER DEFAULT 0,
    sliced_self_ns INTEGER DEFAULT 0,
    sliced_wait_total_ns INTEGER DEFAULT 0,
    sliced_wait_self_ns INTEGER DEFAULT 0,
    total_amount INTEGER,
    self_amount INTEGER,
    UNIQUE (run_id, parent_id, function_id)
);

CREATE TABLE threads (  -- Behind the view `thread_stats`. A tid of 0 stands for several, and so does a pid.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    tid INTEGER NOT NULL,
    name TEXT,
    rank INTEGER,
    is_first INTEGER NOT NULL,  -- it has no shares, but what those of the others leave
    partial INTEGER NOT NULL,
    calls INTEGER,
    total_ns INTEGER,
    wait_total_ns INTEGER,
    estimated INTEGER NOT NULL,
    UNIQUE (run_id, pid, tid)
);

CREATE TABLE shares (  -- One thread's part of the totals of a function (0), a stack (1) or an edge (2).
    run_id INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    subject_id INTEGER NOT NULL,
    thread_id INTEGER NOT NULL,
    calls INTEGER,
    total_ns INTEGER,
    self_ns INTEGER,
    PRIMARY KEY (run_id, subject, subject_id, thread_id)
) WITHOUT ROWID;

CREATE TABLE histograms (  -- Behind the views `function_latency` and `latency_buckets`.
    function_id INTEGER PRIMARY KEY,
    p50_ns INTEGER NOT NULL,
    p90_ns INTEGER NOT NULL,
    p99_ns INTEGER NOT NULL,
    p999_ns INTEGER NOT NULL,
    buckets TEXT NOT NULL  -- JSON, as in kept_calls
);

CREATE TABLE locks (  -- Behind the view `lock_stats`.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    place TEXT NOT NULL,  -- tells apart two static locks of one name
    UNIQUE (run_id, name, kind, place)
);

CREATE TABLE waits (  -- Behind the view `wait_stats`. What is unknown is 0 or '' here, so that it can be a key.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    stack_id INTEGER NOT NULL,
    state TEXT NOT NULL,
    lock_id INTEGER NOT NULL,
    holder_stack_id INTEGER NOT NULL,
    holder_state TEXT NOT NULL,
    waits INTEGER NOT NULL,
    wait_ns INTEGER NOT NULL,
    max_ns INTEGER NOT NULL,
    UNIQUE (run_id, stack_id, state, lock_id, holder_stack_id, holder_state)
);

CREATE TABLE kept_waits (  -- Behind the view `lock_wait_log`.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    lock_id INTEGER NOT NULL,
    wait_id INTEGER NOT NULL,
    pid INTEGER,
    tid INTEGER,
    holder_tid INTEGER,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL
);
CREATE INDEX kept_waits_by_lock ON kept_waits (run_id, lock_id);

CREATE TABLE named_values (  -- Behind the view `value_stats`.
    run_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    sum REAL,
    min REAL,
    max REAL,
    last REAL,
    last_ns INTEGER NOT NULL,
    PRIMARY KEY (run_id, name)
) WITHOUT ROWID;

CREATE TABLE kept_calls (  -- Behind the view `call_log`.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    stack_id INTEGER NOT NULL,
    pid INTEGER,
    tid INTEGER,
    start_ns INTEGER NOT NULL,
    duration_ns INTEGER NOT NULL,
    lot INTEGER NOT NULL,  -- random; a function's lowest lots are its even sample; -1 on a timeline
    estimated INTEGER NOT NULL,
    state TEXT,
    abridged INTEGER NOT NULL,
    -- JSON, since a row for each would take most of the daemon's time. The views give the arrays' fields their names.
    tags TEXT,
    parts TEXT,
    waits TEXT
);
CREATE INDEX kept_calls_by_function ON kept_calls (run_id, function_id, lot);

CREATE TABLE intervals (  -- Stretches of a run's time, for time windows. Older ones are merged into longer ones.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    subject TEXT NOT NULL,  -- 'function', 'thread', 'stack' or 'edge'
    start_ns INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    grain_s INTEGER NOT NULL DEFAULT 1  -- how far it has been merged
);
CREATE INDEX intervals_by_run ON intervals (run_id, subject, start_ns);
CREATE INDEX intervals_by_grain ON intervals (grain_s);

CREATE TABLE deltas (  -- What a subject added to its totals in one interval.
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

CREATE TABLE code_modules (  -- Behind the view `counted_modules`.
    run_id INTEGER NOT NULL,
    module TEXT NOT NULL,
    compiler TEXT,
    was_read INTEGER NOT NULL,
    PRIMARY KEY (run_id, module)
) WITHOUT ROWID;

CREATE TABLE blocks (  -- Behind the view `block_counts`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    address INTEGER NOT NULL,
    file TEXT,
    line INTEGER,
    col INTEGER,
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, function_id, address)
) WITHOUT ROWID;

CREATE TABLE counted_lines (  -- Behind the views `line_counts` and `function_line_counts`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    file TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, function_id, line, file)
) WITHOUT ROWID;

CREATE TABLE jumps (  -- Behind the views `jump_counts`, `branch_counts` and `target_counts`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    from_address INTEGER NOT NULL,
    to_address INTEGER NOT NULL,
    kind TEXT NOT NULL,
    is_taken INTEGER,
    file TEXT,
    line INTEGER,
    col INTEGER,
    to_file TEXT,
    to_line INTEGER,
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, function_id, from_address, to_address)
) WITHOUT ROWID;

CREATE TABLE loops (  -- Behind the view `loop_stats`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    address INTEGER NOT NULL,  -- of its header
    file TEXT,
    line INTEGER,
    entries INTEGER NOT NULL,
    iterations INTEGER NOT NULL,
    zero_trips INTEGER NOT NULL,
    single_trips INTEGER NOT NULL,  -- entries that began the body but never jumped back
    min_trips INTEGER,              -- these two of the entries that did jump back
    max_trips INTEGER,
    unseen_jumps INTEGER NOT NULL,  -- jumps back that are in no stay that the shim has seen
    PRIMARY KEY (run_id, function_id, address)
) WITHOUT ROWID;

CREATE TABLE call_sites (  -- Behind the view `call_site_counts`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    address INTEGER NOT NULL,  -- that the call returns to
    file TEXT,
    line INTEGER,
    col INTEGER,
    callee TEXT,
    entered INTEGER NOT NULL,
    returned INTEGER,
    PRIMARY KEY (run_id, function_id, address)
) WITHOUT ROWID;

CREATE TABLE call_targets (  -- Behind the view `indirect_calls`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    address INTEGER NOT NULL,
    target TEXT NOT NULL,
    file TEXT,
    line INTEGER,
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, function_id, address, target)
) WITHOUT ROWID;

CREATE TABLE cases (  -- Behind the view `case_counts`.
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    address INTEGER NOT NULL,
    kind TEXT NOT NULL,
    value INTEGER NOT NULL,
    file TEXT,
    line INTEGER,
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, function_id, address, kind, value)
) WITHOUT ROWID;

CREATE TABLE value_sites (  -- Behind the view `common_values`, with the next.
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    address INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    file TEXT,
    line INTEGER,
    col INTEGER,
    count INTEGER NOT NULL,
    zeros INTEGER NOT NULL,
    ones INTEGER NOT NULL,
    UNIQUE (run_id, function_id, address, kind, name)
);

CREATE TABLE site_values (
    run_id INTEGER NOT NULL,
    site_id INTEGER NOT NULL,
    value NOT NULL,  -- an integer or a real
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, site_id, value)
) WITHOUT ROWID;

CREATE TABLE traced_blocks (  -- Behind the view `block_trace`.
    run_id INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    tid INTEGER NOT NULL,
    step INTEGER NOT NULL,
    function_id INTEGER NOT NULL,
    address INTEGER NOT NULL,
    PRIMARY KEY (run_id, pid, tid, step)
) WITHOUT ROWID;

CREATE TABLE adjoint_sites (  -- Behind the view `checkpoint_stats`.
    run_id INTEGER NOT NULL,
    callee TEXT NOT NULL,
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    occurrences INTEGER NOT NULL,
    forward_ns INTEGER,
    backward_ns INTEGER,
    snapshot_ns INTEGER,
    recompute_ns INTEGER,
    saved_ns INTEGER,
    tape_bytes INTEGER,
    snapshot_bytes INTEGER,
    peak_bytes INTEGER,
    predicted_peak_bytes INTEGER,
    run_peak_bytes INTEGER,
    lost_track INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, callee, file, line)
) WITHOUT ROWID;

CREATE TABLE calibration_records (  -- Behind the view `calibrations`.
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    ticks_per_second REAL NOT NULL,
    error_ppm REAL NOT NULL,
    measured_at_ns INTEGER NOT NULL
);
