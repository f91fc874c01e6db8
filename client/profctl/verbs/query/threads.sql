-- name: whole
SELECT * FROM thread_stats WHERE run_id = :run

-- name: in_functions
-- Self times, since totals would count a callee twice.
SELECT run_id, thread_id, pid, tid, name, iif(t.calls IS NULL, NULL, w.calls) AS calls, w.total_ns,
       NULL AS cpu_total_ns, NULL AS wait_total_ns, estimated, partial, rank, NULL AS preempted_total_ns,
       NULL AS blocked_total_ns, command_id
FROM (SELECT thread_id, sum(calls) AS calls, sum(self_ns) AS total_ns FROM thread_functions
      WHERE run_id = :run AND {functions} GROUP BY 1) AS w
JOIN thread_stats AS t USING (thread_id)

-- name: chosen
(SELECT * FROM ({all}) WHERE {threads})

-- name: rows
SELECT * FROM {source} ORDER BY {key} DESC, pid, tid LIMIT :limit

-- name: table_columns
{blocked} - {idle} AS shown_blocked_ns, {is_estimated} AS is_estimated

-- name: has_ranks
SELECT count(rank) FROM {source}

-- name: has_partial
SELECT max(partial) FROM {source}

-- name: has_several_commands
SELECT count(DISTINCT command) > 1 FROM {source}

-- name: has_row_for_processes
SELECT max(pid IS NULL) FROM {source}

-- name: is_folded
SELECT max(threads) > 1 FROM {source}
