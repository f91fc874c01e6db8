-- Statements whose names begin with server_ are ClickHouse's.

-- name: server_later_columns
SELECT name FROM system.columns
WHERE database = currentDatabase()
  AND table IN ('profd_function_totals', 'profd_stack_totals', 'profd_metric_totals', 'profd_snapshots')
  AND name IN ('preempted_total_ns', 'preempted_self_ns', 'gaps', 'metric')

-- Two in each table of totals, and the snapshots' gaps.
-- name: has_later_columns
SELECT count(*) = 5 FROM later_columns WHERE name != 'metric'

-- name: has_metrics
SELECT 1 FROM later_columns WHERE name = 'metric'
