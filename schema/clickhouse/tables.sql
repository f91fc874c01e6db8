-- What `profctl push` fills. A snapshot holds a run's totals from its start up to at_ns, and is known by
-- (run, at_ns, edition). Rows are never changed, and one that comes twice says the same both times, so readers take
-- LIMIT 1 BY the key. The engine only saves the space of such repeats. What is unknown is NULL.

CREATE TABLE IF NOT EXISTS profd_functions (
    function_id Int64,  -- a hash of the module, the name and the file, so the same on every host
    function String,
    symbol String,
    module Nullable(String),
    file Nullable(String)
) ENGINE = ReplacingMergeTree ORDER BY function_id SETTINGS index_granularity = 1024;

CREATE TABLE IF NOT EXISTS profd_stacks (
    stack_id Int64,     -- a hash of the next two
    parent_id Int64,    -- 0 at the root
    function_id Int64,  -- 0 is [truncated]
    depth UInt32,
    stack String        -- main;outer;leaf
) ENGINE = ReplacingMergeTree ORDER BY stack_id SETTINGS index_granularity = 1024;

CREATE TABLE IF NOT EXISTS profd_function_totals (  -- As in the views function_stats and latency_buckets.
    minute DateTime,  -- first in the key, so that a fleet's snapshots of one time lie together
    run UUID,
    at_ns Int64,
    edition Int64,
    function_id Int64,
    line Nullable(Int64),
    calls Nullable(Int64),
    total_ns Nullable(Int64),
    self_ns Nullable(Int64),
    wait_total_ns Nullable(Int64),
    wait_self_ns Nullable(Int64),
    estimated UInt8,
    self_estimated UInt8,
    -- The rest is NULL or empty in a snapshot that was worked out afterwards, from intervals.
    max_ns Nullable(Int64),
    source_self_ns Nullable(Int64),
    bucket_low_ns Array(Int64),
    bucket_high_ns Array(Int64),
    bucket_calls Array(Int64),
    preempted_total_ns Nullable(Int64),  -- these two are in every snapshot
    preempted_self_ns Nullable(Int64)
) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(minute) ORDER BY (minute, run, at_ns, edition, function_id)
SETTINGS index_granularity = 512;

CREATE TABLE IF NOT EXISTS profd_stack_totals (  -- As in the view stack_stats.
    minute DateTime,
    run UUID,
    at_ns Int64,
    edition Int64,
    stack_id Int64,
    calls Nullable(Int64),
    total_ns Nullable(Int64),
    self_ns Nullable(Int64),
    wait_total_ns Nullable(Int64),
    wait_self_ns Nullable(Int64),
    estimated UInt8,
    self_estimated UInt8,
    preempted_ns Nullable(Int64),  -- from wait_stats; NULL in a snapshot that was worked out afterwards
    preempted_total_ns Nullable(Int64),
    preempted_self_ns Nullable(Int64)
) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(minute) ORDER BY (minute, run, at_ns, edition, stack_id)
SETTINGS index_granularity = 512;

CREATE TABLE IF NOT EXISTS profd_metric_totals (  -- As in the views metrics, function_metrics and stack_metrics.
    minute DateTime,  -- a snapshot that was worked out afterwards has no rows here
    run UUID,
    at_ns Int64,
    edition Int64,
    metric String,
    unit String,
    rule String,      -- over runs, take the largest of a 'peak', and the sum of any other
    subject String,   -- 'run', 'function' or 'stack'
    id Int64,         -- the function_id or stack_id, and 0 for the run
    total_amount Nullable(Int64),
    self_amount Nullable(Int64),
    total_error Nullable(Int64),
    self_error Nullable(Int64)
) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(minute) ORDER BY (minute, run, at_ns, edition, metric, subject, id)
SETTINGS index_granularity = 512;

CREATE TABLE IF NOT EXISTS profd_snapshots (  -- A row comes last, once the other tables have all that belongs to it.
    minute DateTime,        -- of started_at_ns + at_ns
    run UUID,
    at_ns Int64,            -- from the run's start
    edition Int64,          -- tells apart the states of the files that it was read from
    progress Int64,         -- of two snapshots at one time the higher holds; 0 if it was worked out afterwards
    function_rows Int64,    -- how many it has in profd_function_totals
    stack_rows Int64,
    named_functions Int64,  -- how many of the run's are in profd_functions by now
    named_stacks Int64,
    has_calls UInt8,        -- 0 if nothing that ran had hooks
    tags Array(String),     -- NAME=VALUE
    filter_rules String,    -- JSON
    -- The rest is as in the view runs.
    host Nullable(String),
    label Nullable(String),
    command Nullable(String),
    started_at_ns Int64,    -- Unix time
    has_ended UInt8,
    exit_status Nullable(Int64),
    is_timed UInt8,
    was_paused UInt8,
    incomplete UInt8,
    uncounted_calls Int64,
    dropped_events Int64,
    sample_event Nullable(String),
    sample_rate_hz Nullable(Int64),
    sampling_note Nullable(String),
    lost_samples Int64,
    cut_samples Int64,
    overhead_ns Int64,      -- in proportion to the calls if it was worked out afterwards, and the next three NULL
    samples Nullable(Int64),
    on_cpu_ns Nullable(Int64),
    sampled_cpu_ns Nullable(Int64),
    gaps String             -- JSON, from the view gaps; a run that has some is incomplete whatever that column says
) ENGINE = ReplacingMergeTree PARTITION BY toYYYYMM(minute) ORDER BY (run, at_ns, edition)
SETTINGS index_granularity = 512;
