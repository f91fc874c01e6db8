-- name: make_table
CREATE TEMP TABLE shown_functions (id INTEGER PRIMARY KEY)

-- name: title
SELECT coalesce({command}, label, 'Run ' || id) FROM runs WHERE id = :run

-- name: run
-- The totals are of the outermost stacks, which have the hooks' time in them. An import may have only functions.
WITH own AS (
    SELECT count(*) AS functions, sum(calls) AS calls, sum(estimated) AS estimated_functions, sum(self_ns) AS self_ns
    FROM function_stats WHERE run_id = :run),
roots AS (
    SELECT sum(total_ns) AS total_ns, sum(wait_total_ns) AS wait_total_ns, sum(preempted_total_ns) AS preempted_total_ns
    FROM stack_stats WHERE run_id = :run AND parent_id IS NULL)
SELECT id, label, host, started_at, ended_at, exit_status, duration_ns, overhead_ns, samples, on_cpu_ns, incomplete,
       {rss_peak}, imported_from, is_timed, functions, calls, estimated_functions,
       coalesce(total_ns, self_ns) AS total_ns, wait_total_ns, preempted_total_ns, :idle AS idle_total_ns,
       :overhead_share AS overhead_share,
       (SELECT count(*) FROM thread_stats WHERE run_id = :run) AS threads,
       (SELECT module FROM function_stats WHERE run_id = :run
        ORDER BY function != 'main', calls IS NULL, total_ns DESC) AS module
FROM runs, own, roots WHERE id = :run

-- name: waiting
-- No row if the run does not know its waiting.
SELECT total(preempted_self_ns), total(cpu_self_ns) FROM function_stats
WHERE run_id = :run GROUP BY run_id HAVING count(wait_self_ns)

-- name: is_timed
SELECT is_timed FROM runs WHERE id = :run

-- name: choose_functions
INSERT OR IGNORE INTO shown_functions (id)
SELECT function_id FROM function_stats WHERE run_id = :run ORDER BY self_ns DESC, calls DESC LIMIT :most

-- name: functions
SELECT f.function_id AS id, substr(f.function, 1, 500) AS name, f.module, f.file, f.line, f.calls, f.total_ns, f.self_ns,
       f.wait_self_ns, f.wait_total_ns, f.preempted_self_ns, f.preempted_total_ns, f.idle_self_ns, f.idle_total_ns,
       f.max_ns, f.estimated, f.self_estimated, p50_ns, p90_ns, p99_ns, p999_ns, timed_calls
FROM {rows} AS f LEFT JOIN function_latency AS l ON l.function_id = f.function_id
WHERE f.function_id IN shown_functions ORDER BY f.self_ns DESC, f.calls DESC

-- name: functions_without_time
-- Those that only a metric shows, such as one that allocates and is too quick to be sampled.
SELECT f.id, substr(f.name, 1, 500) AS name, m.name AS module, f.file, f.line
FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id
WHERE f.id IN shown_functions AND NOT EXISTS (SELECT 1 FROM function_stats WHERE function_id = f.id)

-- name: modules
-- Of all functions, also those that the report leaves out.
SELECT module AS name, functions, calls, self_ns, wait_self_ns, preempted_self_ns, idle_self_ns, self_estimated FROM {rows}

-- name: edges
SELECT caller_id, callee_id, base_name(file) AS file, line, calls, total_ns, estimated
FROM call_edges WHERE run_id = :run AND callee_id IN shown_functions ORDER BY total_ns DESC, calls DESC LIMIT :most

-- name: buckets
SELECT function_id, low_ns, high_ns, calls, estimated FROM latency_buckets
WHERE function_id IN (SELECT function_id FROM function_stats WHERE run_id = :run AND calls
                      ORDER BY total_ns DESC LIMIT :most)
ORDER BY function_id, low_ns

-- name: activity
-- Neighbouring intervals are joined into at most :steps steps. Function 0 is all but the :most busiest.
WITH joined AS (
    SELECT start_ns / (SELECT duration_ns / :steps + 1 FROM runs WHERE id = :run) AS number,
           iif(function_id IN (SELECT function_id FROM function_stats WHERE run_id = :run
                               ORDER BY coalesce(cpu_self_ns, self_ns) DESC, calls DESC LIMIT :most),
               function_id, 0) AS function_id,
           min(start_ns) AS start_ns, max(end_ns) AS end_ns, sum(self_ns) AS self_ns, sum(wait_self_ns) AS wait_self_ns,
           sum(calls) AS calls
    FROM function_intervals WHERE run_id = :run AND end_ns > start_ns GROUP BY 1, 2)
SELECT min(start_ns) OVER step AS start_ns, max(end_ns) OVER step AS end_ns, function_id, self_ns, wait_self_ns, calls
FROM joined WINDOW step AS (PARTITION BY number) ORDER BY 1, 3
