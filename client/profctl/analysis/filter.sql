-- libm is libm.so.6 too.
-- name: is_module
(module = :module OR module GLOB :module OR module GLOB :module || '.so*')

-- name: has_module
SELECT 1 FROM {known} WHERE run_id = :run AND {is_module} LIMIT 1

-- name: busiest_modules
SELECT group_concat(module, ', ')
FROM (SELECT module FROM function_stats WHERE run_id = :run
      GROUP BY 1 ORDER BY total(cpu_self_ns) DESC, total(self_ns) DESC, 1 LIMIT 10)

-- name: make_chosen_functions
CREATE TEMP TABLE chosen_functions (id INTEGER PRIMARY KEY)

-- name: choose_functions
INSERT INTO chosen_functions (id)
SELECT function_id FROM {known}
WHERE run_id = :run AND (:module IS NULL OR {is_module})
      AND (:ids IS NULL OR +function_id IN (SELECT value FROM json_each('[' || :ids || ']')))

-- name: chosen_functions
SELECT id FROM chosen_functions

-- name: is_thread
:pid IN (0, pid) AND (:thread IS NULL OR CAST(tid AS TEXT) = :thread OR name = :thread OR name GLOB :thread)

-- name: has_kept_calls
SELECT 1 FROM (SELECT pid, tid, NULL AS name FROM call_log WHERE run_id = :run) WHERE {is_thread} LIMIT 1

-- name: choose_threads
SELECT coalesce(group_concat(thread_id), ''), count(*), total(partial)
FROM thread_stats WHERE run_id = :run AND {is_thread}

-- name: count_threads
SELECT count(*) FROM thread_stats WHERE run_id = :run
