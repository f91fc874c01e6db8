-- name: has_counts
SELECT 1 FROM block_counts WHERE run_id = :run LIMIT 1

-- name: has_named_values
SELECT 1 FROM value_stats WHERE run_id = :run LIMIT 1

-- name: modules
SELECT group_concat(module, ', ') FROM counted_modules WHERE run_id = :run AND {condition} GROUP BY run_id

-- name: chosen
(SELECT * FROM {view} WHERE run_id = :run AND {named} AND {filtered} AND {condition})

-- name: rows
SELECT * FROM {source} ORDER BY {rank} file, line, {ties} LIMIT :limit

-- name: lines
-- With {all_time}, the time that is at no counted line gets rows too, so that each function's sum to its self time.
(WITH times AS MATERIALIZED (SELECT * FROM function_lines WHERE run_id = :run AND cpu_ns NOTNULL AND self_ns IS NOT 0)
 SELECT l.*, t.samples, t.cpu_ns, t.self_ns, t.note {title}
 FROM function_line_counts AS l LEFT JOIN times AS t USING (function_id, file, line) WHERE l.run_id = :run
 UNION ALL
 SELECT run_id, function_id, function, file, line, NULL, samples, cpu_ns, self_ns, note {title} FROM times AS t
 WHERE {all_time} AND NOT EXISTS (SELECT 1 FROM counted_lines WHERE run_id = :run AND function_id = t.function_id
                                                                    AND line = t.line AND file = t.file))

-- name: title_column
, coalesce(file, note) AS title

-- name: branches
(SELECT *, round(100.0 * taken / (taken + not_taken), 1) AS taken_percent FROM branch_counts)

-- name: common_values
(SELECT *, NOT exact AS estimated FROM common_values)

-- name: last_steps
SELECT * FROM (SELECT * FROM {source} ORDER BY max(step) OVER (PARTITION BY pid, tid) - step LIMIT :limit)
ORDER BY pid, tid, step
