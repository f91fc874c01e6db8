-- Rows for ClickHouse, from the tables of held_run.sql. Each column is named as the server's is, and a blob is sent as
-- an array. :at is the snapshot's time, and :is_now is false if its totals were worked out afterwards.

-- The keys whose names this connection has sent, for any run.
-- name: create_named
CREATE TEMP TABLE named (key INTEGER PRIMARY KEY)

-- A run's rows are only added, and keep their order in a copy, so the count :named says which ones the server has.
-- name: function_names
SELECT h.key AS function_id, f.name AS function, coalesce(symbol, f.name) AS symbol, m.name AS module, file
FROM (SELECT * FROM held_functions ORDER BY id LIMIT -1 OFFSET :named) AS h
CROSS JOIN functions AS f USING (id)
LEFT JOIN modules AS m ON m.id = f.module_id
WHERE h.key NOT IN named

-- name: stack_names
SELECT h.key AS stack_id, parent_key AS parent_id, function_key AS function_id, depth, stack
FROM (SELECT * FROM held_stacks ORDER BY id LIMIT -1 OFFSET :named) AS h
CROSS JOIN stack_texts AS s ON s.stack_id = h.id
WHERE h.key NOT IN named

-- name: mark_named
INSERT OR IGNORE INTO named (key) SELECT key FROM {table} ORDER BY id LIMIT -1 OFFSET :named

-- The piece {identity}: the columns that say which snapshot a row belongs to.
-- name: identity
(SELECT printf('%010d', (started_at_ns + :at) / 60000000000 * 60) FROM held_run) AS minute,
(SELECT run FROM held_run) AS run, :at AS at_ns, (SELECT edition FROM held_run) AS edition

-- The piece {known_stacks}: those that there were at the time, which are all up to the newest that had run by then.
-- That takes in their parents, since a parent's id is lower than its children's.
-- name: known_stacks
NOT has_only_metrics
AND (:is_now OR id <= (SELECT max(id) FROM held_stacks WHERE calls > 0 OR total_ns > 0 OR self_ns > 0))

-- The pieces {later_figures} and {later_gaps}, which are empty if the server's tables lack these columns.
-- name: later_figures
, preempted_total_ns, preempted_self_ns

-- name: later_gaps
, gaps

-- name: function_totals
SELECT {identity}, key AS function_id, line,
       calls, total_ns, self_ns, wait_total_ns, wait_self_ns, estimated, self_estimated,
       iif(:is_now, max_ns, NULL) AS max_ns, iif(:is_now, self_ns + inline_shift_ns, NULL) AS source_self_ns,
       CAST((SELECT json_group_array(json_extract(value, '$[1]')) FROM json_each(iif(:is_now, buckets, NULL))) AS BLOB)
           AS bucket_low_ns,
       CAST((SELECT json_group_array(json_extract(value, '$[2]')) FROM json_each(iif(:is_now, buckets, NULL))) AS BLOB)
           AS bucket_high_ns,
       CAST((SELECT json_group_array(json_extract(value, '$[3]')) FROM json_each(iif(:is_now, buckets, NULL))) AS BLOB)
           AS bucket_calls
       {later_figures}
FROM held_functions
WHERE calls > 0 OR total_ns > 0 OR self_ns > 0 OR key IN (SELECT function_key FROM held_stacks WHERE {known_stacks})

-- name: stack_totals
SELECT {identity}, key AS stack_id, calls, total_ns, self_ns, wait_total_ns, wait_self_ns, estimated, self_estimated,
       iif(:is_now, preempted_ns, NULL) AS preempted_ns
       {later_figures}
FROM held_stacks
WHERE {known_stacks}

-- name: metric_totals
SELECT {identity}, metric, unit, rule, subject, id, total_amount, self_amount, total_error, self_error FROM held_metrics

-- Where the server has no place for gaps, they make the run incomplete.
-- An earlier snapshot's overhead is taken to be in proportion to its calls.
-- name: snapshot
SELECT {identity}, :is_now * progress AS progress, :function_rows AS function_rows, :stack_rows AS stack_rows,
       (SELECT count(*) FROM held_functions) AS named_functions, (SELECT count(*) FROM held_stacks) AS named_stacks,
       calls > 0 AS has_calls, CAST('[' || coalesce(tags, '') || ']' AS BLOB) AS tags, filter_rules,
       host, label, command, started_at_ns, :is_now AND has_ended AS has_ended, exit_status, is_timed, was_paused,
       is_incomplete OR (NOT :has_later_columns AND gaps != '[]') AS incomplete,
       uncounted_calls, dropped_events, sample_event, sample_rate_hz, sampling_note, lost_samples, cut_samples,
       iif(:is_now, overhead_ns, CAST(overhead_ns * (SELECT total(calls) FROM held_functions) / max(calls, 1) AS INT))
           AS overhead_ns,
       iif(:is_now, samples, NULL) AS samples, iif(:is_now, on_cpu_ns, NULL) AS on_cpu_ns,
       iif(:is_now, sampled_cpu_ns, NULL) AS sampled_cpu_ns
       {later_gaps}
FROM held_run
