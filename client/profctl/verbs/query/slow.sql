-- name: pruned_until
SELECT pruned_until_ns FROM runs WHERE id = :run

-- name: choose_calls
CREATE TEMP TABLE chosen_calls AS
SELECT id, function_id, duration_ns FROM kept_calls
WHERE run_id = :run AND {is_named} AND {is_matched} AND :pid IN (0, pid)
  AND (:thread IS NULL OR CAST(tid AS TEXT) = :thread
       OR (pid, tid) IN (SELECT pid, tid FROM thread_stats WHERE run_id = :run AND (name = :thread OR name GLOB :thread)))

-- name: chosen_ids
SELECT id FROM chosen_calls

-- name: any_kept
SELECT 1 FROM call_log WHERE run_id = :run AND {is_named} LIMIT 1

-- name: longest_chosen
SELECT id, slow_ns FROM chosen_calls JOIN function_latency USING (function_id)
ORDER BY duration_ns DESC, id LIMIT 1

-- name: count_idle
SELECT count(*) FROM ranked_slow_calls WHERE is_idle

-- name: listed
(SELECT * FROM ranked_slow_calls WHERE {lists_idle} OR NOT is_idle)

-- name: has_tags
SELECT 1 FROM {listed} WHERE tags != '{}' LIMIT 1

-- name: has_preempted
SELECT 1 FROM (SELECT * FROM {listed} ORDER BY place LIMIT :limit) WHERE preempted_ns >= {minor} * duration_ns LIMIT 1

-- name: rows
SELECT id, run_id, pid, tid, function, stack_id, start_ns, duration_ns, estimated, function_id, state, tags, abridged,
       typical_ns, extra_ns, idle_ns, preempted_ns, is_idle {for_people}
FROM (SELECT * FROM {listed} ORDER BY place LIMIT :limit) AS c
ORDER BY is_idle, stall_ns DESC, id

-- name: for_people
, iif(is_idle, 'idle', state) AS activity,
tid || coalesce(' ' || (SELECT name FROM thread_stats AS t WHERE (t.run_id, t.pid, t.tid) = (c.run_id, c.pid, c.tid)), '') AS thread,
(SELECT group_concat(key || '=' || value, ' ') FROM json_each(c.tags)) AS tag_list
