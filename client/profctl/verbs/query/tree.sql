-- name: row
SELECT :run AS run_id, :depth AS depth, :function AS function, :stack AS stack, :calls AS calls, {figures},
       :estimated AS estimated, :self_estimated AS self_estimated, :function_id AS function_id {more},
       round(1.0 * :weight / :whole, 6) AS {share} {for_table}

-- name: figures
:total AS {total}, :self AS {self}

-- name: wall_times
:wall_total AS total_ns, :wall_self AS self_ns

-- name: work_times
, :idle_total AS idle_total_ns, :idle_self AS idle_self_ns, :total AS work_total_ns, :self AS work_self_ns

-- name: errors
, :total_error AS total_error, :self_error AS self_error

-- name: growth
, :growth AS total_growth

-- name: for_table
, :indent AS function_prefix, iif(:hidden, ' [+' || :hidden || ']', NULL) AS function_suffix,
  :estimated OR {is_work} AND :idle_total AS is_total_estimated,
  :self_estimated OR {is_work} AND :idle_self AS is_self_estimated
