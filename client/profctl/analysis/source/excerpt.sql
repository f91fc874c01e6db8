-- name: lines_and_calls
-- A metric's amounts by source line. Kind 0 is the line's own, 1 that of the functions that it calls, and 2 that of its
-- copies in functions that it was inlined into.
SELECT run_id, file, line, function_id, 0 AS kind, self_amount AS amount, self_error AS error FROM {lines}
UNION ALL
SELECT run_id, file, line, caller_id, 1, total_amount, total_error FROM {edges} WHERE line AND total_amount
UNION ALL
SELECT run_id, file, line, function_id, 2, total_amount, CAST(round(sqrt(abs(total_variance))) AS INTEGER)
FROM metric_lines WHERE run_id = :run AND metric_id = {id} AND total_amount

-- name: files_of_metric
SELECT DISTINCT file FROM ({rows}) WHERE file != '' ORDER BY 1

-- name: files
SELECT file FROM function_line_counts WHERE run_id = :run AND file != ''
UNION SELECT file FROM sampled_lines WHERE run_id = :run AND file != '' ORDER BY 1

-- name: unit_of_file
SELECT unit FROM source_units WHERE run_id = :run AND file = :file

-- name: measured_lines
SELECT function_id, file, line FROM counted_lines WHERE run_id = :run
UNION ALL SELECT function_id, file, line FROM sampled_lines WHERE run_id = :run
UNION ALL SELECT function_id, file, line FROM metric_lines WHERE run_id = :run

-- name: extent
-- No run knows where a function ends. It goes on as far as its own lines do, without those that were inlined into it.
SELECT f.file, f.line, coalesce(
    (SELECT max(line) FROM ({measured}) AS own
     WHERE function_id = :function AND file = f.file AND line >= f.line AND line NOT IN (
         SELECT l.line FROM functions AS same CROSS JOIN functions AS later
         CROSS JOIN counted_lines AS l ON l.run_id = :run AND l.function_id = later.id AND l.file = same.file
         WHERE same.id = :function AND later.run_id = :run AND later.file = same.file AND later.line > same.line)),
    f.line)
FROM functions AS f WHERE f.id = :function AND f.file IS NOT NULL AND f.line > 0

-- name: last_measured_line
SELECT max(line) FROM ({measured}) WHERE file = :file

-- name: prepare
CREATE TEMP TABLE IF NOT EXISTS excerpt_lines (line INTEGER PRIMARY KEY, text);
DELETE FROM excerpt_lines;
CREATE TEMP TABLE IF NOT EXISTS line_times AS SELECT * FROM function_lines WHERE 0;
CREATE INDEX IF NOT EXISTS temp.line_times_by_place ON line_times (run_id, file, line);
CREATE INDEX IF NOT EXISTS temp.line_times_by_function ON line_times (function_id)

-- name: has_times
SELECT 1 FROM line_times WHERE run_id = :run LIMIT 1

-- name: keep_times
-- Once for all excerpts. A run that was not sampled has no time by line.
INSERT INTO line_times (run_id, function_id, file, line, note, samples, cpu_ns, self_ns, inlined_cpu_ns)
SELECT run_id, function_id, file, line, note, samples, cpu_ns, self_ns, inlined_cpu_ns FROM function_lines
WHERE run_id = :run AND cpu_ns NOTNULL

-- name: add_line
INSERT INTO excerpt_lines (line, text) VALUES (:line, :text)

-- name: mark_blocks
WITH RECURSIVE points AS MATERIALIZED (
    SELECT line, col, count, row_number() OVER (PARTITION BY line ORDER BY col DESC) AS turn
    FROM (SELECT line, col, sum(count) AS count
          FROM (SELECT line, col, max(count) AS count FROM block_counts
                WHERE run_id = :run AND file = :file AND col > 0 GROUP BY function_id, line, col)
          GROUP BY 1, 2)),
marked(line, turn, text) AS (
    SELECT line, 0, text FROM excerpt_lines
    UNION ALL
    SELECT p.line, p.turn,
           CAST(substr(CAST(text AS BLOB), 1, col - 1) || '<' || count || '>' || substr(CAST(text AS BLOB), col) AS TEXT)
    FROM marked AS m JOIN points AS p ON p.line = m.line AND p.turn = m.turn + 1)
REPLACE INTO excerpt_lines (line, text) SELECT line, text FROM (SELECT line, text, max(turn) FROM marked GROUP BY 1)

-- name: owners
-- The functions whose figures an excerpt's rows sum to.
SELECT value FROM json_each('[' || :functions || ']')
UNION ALL SELECT id FROM functions WHERE :functions IS NULL AND run_id = :run AND file = :file

-- name: counts
-- A line's branches are matched by their order in each copy of its code.
SELECT line, count, branches, text FROM excerpt_lines
LEFT JOIN (SELECT line, count FROM line_counts WHERE run_id = :run AND file = :file AND line BETWEEN :first AND :last)
    USING (line)
LEFT JOIN (SELECT line, group_concat(taken || '/' || reached, ' ') AS branches
           FROM (SELECT line, sum(taken) AS taken, sum(taken + not_taken) AS reached
                 FROM (SELECT *, row_number() OVER (PARTITION BY function_id, line ORDER BY address) AS place
                       FROM branch_counts WHERE run_id = :run AND file = :file AND line BETWEEN :first AND :last)
                 GROUP BY line, place ORDER BY line, place)
           GROUP BY 1) USING (line)

-- name: rows_of_time
WITH owners AS ({owners})
SELECT * FROM (
    SELECT :run AS run_id, :file AS file, line, count, branches, samples, cpu_ns, text, self_ns, others_cpu_ns
    FROM ({counts})
    LEFT JOIN (SELECT line, sum(samples) FILTER (WHERE is_own) AS samples, sum(cpu_ns) FILTER (WHERE is_own) AS cpu_ns,
                      sum(self_ns) FILTER (WHERE is_own) AS self_ns,
                      nullif(sum(inlined_cpu_ns + cpu_ns * NOT is_own), 0) AS others_cpu_ns
               FROM (SELECT *, :functions IS NULL OR function_id IN owners AS is_own FROM line_times
                     WHERE run_id = :run AND file = :file AND line BETWEEN :first AND :last)
               GROUP BY 1) USING (line)
    UNION ALL
    SELECT :run, :file, NULL, NULL, NULL, sum(samples), sum(cpu_ns), coalesce(note, '[other lines]'), sum(self_ns), NULL
    FROM line_times WHERE function_id IN owners AND self_ns != 0
                          AND (line IS NULL OR file != :file OR line NOT BETWEEN :first AND :last)
    GROUP BY note)
ORDER BY line IS NULL, line, text

-- name: rows_of_metric
-- The peaks of several functions on one line may be of several processes. Then the largest counts.
WITH owners AS ({owners}),
amounts AS MATERIALIZED (
    SELECT line, function_id, amount, error,
           iif(kind = 0 AND :functions NOTNULL AND function_id NOT IN owners, 2, kind) AS kind
    FROM ({rows}) WHERE file = :file AND line BETWEEN :first AND :last)
SELECT * FROM (
    SELECT :run AS run_id, :file AS file, line, count, branches, self_amount, self_error, text, callee_amount, callee_error,
           others_amount
    FROM ({counts})
    LEFT JOIN (SELECT line, max(iif(kind = 0, amount, NULL)) AS self_amount, max(iif(kind = 0, error, NULL)) AS self_error,
                      max(iif(kind = 1, amount, NULL)) AS callee_amount, max(iif(kind = 1, error, NULL)) AS callee_error,
                      max(iif(kind = 2, amount, NULL)) AS others_amount
               FROM (SELECT line, kind, iif({adds_up}, sum(amount), max(amount)) AS amount,
                            iif({adds_up}, CAST(round(sqrt(total(1.0 * error * error))) AS INTEGER), error) AS error
                     FROM amounts GROUP BY line, kind)
               GROUP BY line) USING (line)
    UNION ALL
    SELECT :run, :file, NULL, NULL, NULL, amount, CAST(round(sqrt(abs(variance))) AS INTEGER), '[no line here]', NULL,
           NULL, NULL
    FROM (SELECT sum(amount) AS amount, total(sign * error * error) AS variance
          FROM (SELECT self_amount AS amount, self_error AS error, 1.0 AS sign FROM {functions} WHERE function_id IN owners
                UNION ALL SELECT -amount, error, -1.0 FROM amounts WHERE kind = 0 AND function_id IN owners))
    WHERE {adds_up} AND amount != 0)
ORDER BY line IS NULL, line
