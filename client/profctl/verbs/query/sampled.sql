-- name: chosen
(SELECT * FROM ({all}) WHERE {named} AND {filtered})

-- name: rows
SELECT * FROM {source} ORDER BY {order}, function LIMIT :limit

-- name: lines
SELECT run_id, file, line, function, samples, cpu_ns, function_id, self_ns, inlined_cpu_ns, note {title}
FROM function_lines WHERE run_id = :run

-- name: title_column
, coalesce(file, note) AS title, nullif(inlined_cpu_ns, 0) AS shown_inlined_ns

-- name: has_inlined_lines
SELECT max(inlined_cpu_ns) > 0 FROM function_lines WHERE run_id = :run AND {named}

-- name: lines_as_written
SELECT * FROM line_samples WHERE run_id = :run

-- name: counters
SELECT * FROM function_counters WHERE run_id = :run

-- name: events_if_unknown
SELECT group_concat(DISTINCT event) FROM sample_stats WHERE run_id = :run
GROUP BY run_id HAVING NOT max(event = :event COLLATE NOCASE)

-- name: samples
SELECT * FROM sample_stats WHERE run_id = :run AND event = coalesce(:event, (SELECT sample_event FROM runs WHERE id = :run)) COLLATE NOCASE
