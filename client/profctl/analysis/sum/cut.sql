-- :since and :until are the Unix times that were asked for, and {runs} the ids of the runs, with commas between.
-- The subjects of cut_figures are those of Subject in figures.h.

-- name: create_intervals
CREATE TEMP TABLE cut_intervals AS SELECT * FROM main.intervals WHERE 0

-- {condition} is one of the two below.
-- name: choose_intervals
INSERT INTO cut_intervals ({columns})
SELECT i.*
FROM main.run_records AS r CROSS JOIN main.intervals AS i ON run_id = r.id
WHERE r.id IN ({runs}) AND started_at_ns < :until AND started_at_ns + duration_ns >= :since AND {condition}

-- name: middle_is_inside
started_at_ns + (start_ns + end_ns) / 2 BETWEEN :since AND :until - 1

-- name: overlaps
started_at_ns + end_ns > :since AND started_at_ns + start_ns < :until

-- The part of each run that is taken, in the run's own times, and what to add to those: at first for Unix times, and
-- after count_from_start for the window's.
-- name: create_spans
CREATE TEMP TABLE cut_spans AS
SELECT run_id AS run, min(start_ns) AS since_ns, max(end_ns) AS until_ns, started_at_ns AS offset_ns
FROM cut_intervals JOIN main.run_records AS r ON r.id = run_id
GROUP BY run_id

-- Runs may overlap, so in the last column each counts only from where those `before` it end.
-- name: covered
SELECT min(offset_ns + since_ns), max(offset_ns + until_ns), count(*),
       (SELECT max(end_ns - start_ns) FROM cut_intervals),
       (SELECT sum(max(0, until - max(since, coalesce(before, since))))
        FROM (SELECT offset_ns + since_ns AS since, offset_ns + until_ns AS until,
                     max(offset_ns + until_ns) OVER (ORDER BY offset_ns + since_ns
                                                     ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
              FROM cut_spans))
FROM cut_spans

-- name: was_pruned
SELECT 1 FROM main.run_records
WHERE id IN ({runs}) AND pruned_until_ns > 0 AND started_at_ns + pruned_until_ns > :since AND started_at_ns < :until

-- name: count_from_start
UPDATE cut_spans SET offset_ns = offset_ns - :start

-- Ids are the file's and so differ between runs, except those of a run's own sums.
-- name: add_up_intervals
CREATE TEMP TABLE cut_figures (
    subject INTEGER, id INTEGER, run INTEGER, calls, total_ns, self_ns, wait_total_ns, wait_self_ns,
    preempted_total_ns, preempted_self_ns, inline_shift_ns,
    PRIMARY KEY (subject, id, run)
) WITHOUT ROWID;

INSERT INTO cut_figures (subject, id, run, calls, total_ns, self_ns, wait_total_ns, wait_self_ns,
                         preempted_total_ns, preempted_self_ns, inline_shift_ns)
SELECT subject, subject_id, run, calls, total_ns, self_ns, wait_total_ns, wait_self_ns,
       preempted_total_ns, preempted_self_ns, inline_shift_ns
FROM (SELECT run, (SELECT sum_packed(packed)
                   FROM cut_intervals AS i CROSS JOIN main.interval_figures ON interval_id = i.id
                   WHERE i.run_id = run) AS sum
      FROM cut_spans)
CROSS JOIN unpacked(sum)
ORDER BY subject, subject_id

-- Calls and waits have exact times, so the window is not rounded for them.
-- A function's longest call says how far before the window its calls must be looked for.
-- name: cut_kept_calls
CREATE TEMP TABLE cut_kept_calls AS
SELECT c.*
FROM (SELECT run, :since - started_at_ns AS since_ns, :until - started_at_ns AS until_ns
      FROM cut_spans JOIN main.run_records ON id = run)
CROSS JOIN main.functions AS f ON f.run_id = run AND f.max_ns NOT NULL
CROSS JOIN main.kept_calls AS c
    ON c.run_id = run AND function_id = f.id
   AND start_ns BETWEEN since_ns - f.max_ns AND until_ns - 1 AND start_ns + duration_ns > since_ns

-- name: cut_kept_waits
CREATE TEMP TABLE cut_kept_waits AS
SELECT k.*
FROM (SELECT run, :since - started_at_ns AS since_ns, :until - started_at_ns AS until_ns
      FROM cut_spans JOIN main.run_records ON id = run)
CROSS JOIN main.kept_waits AS k ON run_id = run AND start_ns < until_ns AND start_ns + duration_ns > since_ns

-- The gaps are those of the window's intervals.
-- name: cut_gaps
CREATE TEMP TABLE cut_run_gaps AS
SELECT run_id, missing, cause,
       max(start_ns, since_ns) + offset_ns AS start_ns, min(end_ns, until_ns) + offset_ns AS end_ns
FROM cut_spans
CROSS JOIN main.run_gaps AS g ON run_id = run AND (g.end_ns IS NULL OR g.end_ns > since_ns) AND g.start_ns <= until_ns

-- Takes the rows of {table} that have figures in the window, and those whose ids {also} selects.
-- name: cut_rows
CREATE TEMP TABLE cut_{table} AS
SELECT {values}
FROM main.{table} AS t LEFT JOIN cut_figures AS w ON subject = :subject AND w.id = t.id
WHERE t.id IN (SELECT id FROM cut_figures WHERE subject = :subject UNION {also})

-- One of its {values}. A figure that is unknown for the run stays so.
-- name: figure_in_window
CAST(coalesce(w.{column}, 0) + 0 * t.{column} AS INTEGER) AS {column}

-- name: no_others
SELECT NULL

-- name: waits_in_logs
SELECT wait_id FROM cut_kept_waits
UNION SELECT json_extract(value, '$[1]') FROM cut_kept_calls AS c, json_each(c.waits)

-- name: set_wait_totals
UPDATE cut_waits AS t
SET max_ns = NULL,
    (waits, wait_ns) = (SELECT coalesce(sum(calls), 0), coalesce(sum(total_ns), 0)
                        FROM cut_figures WHERE subject = :subject AND id = t.id)

-- name: cut_locks
CREATE TEMP TABLE cut_locks AS SELECT * FROM main.locks WHERE id IN (SELECT lock_id FROM cut_waits)

-- The stacks that other rows of the window refer to, with all their parents.
-- name: find_named_stacks
CREATE TEMP TABLE cut_named_stacks AS
WITH RECURSIVE named(id) AS (
    SELECT stack_id FROM cut_kept_calls
    UNION SELECT json_extract(value, '$[1]') FROM cut_kept_calls AS c, json_each(c.parts)
    UNION SELECT json_extract(value, '$[5]') FROM cut_kept_calls AS c, json_each(c.waits)
    UNION SELECT stack_id FROM cut_waits
    UNION SELECT holder_stack_id FROM cut_waits
    UNION SELECT parent_id FROM cut_figures AS w CROSS JOIN main.stacks USING (id)
          WHERE subject = :subject
            AND NOT EXISTS (SELECT 1 FROM cut_figures WHERE subject = :subject AND id = parent_id)
    UNION SELECT parent_id FROM named JOIN main.stacks USING (id))
SELECT id FROM named

-- name: stacks_referred_to
SELECT id FROM cut_named_stacks UNION SELECT stack_id FROM cut_metric_stacks

-- name: mark_stacks_of_metrics
UPDATE cut_stacks SET has_only_metrics = 1
WHERE id NOT IN (SELECT id FROM cut_figures WHERE subject = :subject
                 UNION SELECT id FROM cut_named_stacks WHERE id NOTNULL)

-- name: functions_referred_to
SELECT function_id FROM cut_stacks
UNION SELECT caller_id FROM cut_edges
UNION SELECT callee_id FROM cut_edges
UNION SELECT function_id FROM cut_histograms
UNION SELECT function_id FROM cut_metric_functions

-- The run's histogram tells which durations a bucket's number stands for.
-- name: cut_histograms
CREATE TEMP TABLE cut_histograms AS
SELECT function_id, timed_calls,
       (SELECT json_group_array(json_set(value, '$[3]', calls))
        FROM json_each(buckets)
        CROSS JOIN cut_figures AS w
            ON subject = :first_bucket + json_extract(value, '$[0]') AND w.id = function_id) AS buckets,
       (SELECT json_group_array(json_set(value, '$[3]', calls))
        FROM json_each(long_buckets)
        CROSS JOIN cut_figures AS w
            ON subject = :first_long_bucket + json_extract(value, '$[0]') AND w.id = function_id) AS long_buckets
FROM main.histograms
WHERE function_id IN (SELECT id FROM cut_figures WHERE subject >= :first_bucket)

-- A function's longest kept call is taken for its longest only if it reaches the last of its buckets. Their bounds
-- were worked out with an earlier rate of the clock, hence the thousandth.
-- name: find_longest_calls
UPDATE cut_functions SET max_ns = NULL;

UPDATE cut_functions SET max_ns = longest_ns
FROM (SELECT function_id, max(duration_ns) AS longest_ns
      FROM cut_kept_calls JOIN cut_spans ON run = run_id
      WHERE start_ns + duration_ns BETWEEN since_ns AND until_ns
      GROUP BY function_id) AS k
JOIN cut_histograms USING (function_id)
WHERE k.function_id = cut_functions.id AND longest_ns <= total_ns
  AND longest_ns * 1.001 >= (SELECT max(json_extract(value, '$[1]'))
                             FROM (SELECT value FROM json_each(buckets)
                                   UNION ALL SELECT value FROM json_each(long_buckets)))

-- Of an empty window, the last run still says what kind of run it would have been.
-- name: cut_runs
CREATE TEMP TABLE cut_run_records AS
SELECT * FROM main.run_records
WHERE id IN (SELECT run FROM cut_spans
             UNION SELECT max(id) FROM main.run_records WHERE id IN ({runs}) AND NOT EXISTS (SELECT 1 FROM cut_spans));
UPDATE cut_run_records SET kernel_cpu_ns = NULL, pruned_until_ns = 0;

-- These do not change with time.
CREATE TEMP TABLE cut_modules AS SELECT * FROM main.modules WHERE run_id IN (SELECT id FROM cut_run_records);
CREATE TEMP TABLE cut_tags AS SELECT * FROM main.tags WHERE run_id IN (SELECT id FROM cut_run_records);
CREATE TEMP TABLE cut_rules AS SELECT * FROM main.rules WHERE run_id IN (SELECT id FROM cut_run_records)

-- :place is that of {column} in FIGURES_OF_RUN.
-- name: set_run_total
UPDATE cut_run_records AS r
SET {column} = (SELECT coalesce(sum(calls), 0) FROM cut_figures WHERE subject = :subject AND id = :place AND run = r.id)

-- name: has_table
SELECT 1 FROM sqlite_temp_master WHERE name = 'cut_' || :table

-- name: commands_of_threads
SELECT command_id FROM cut_threads

-- name: set_command_totals
-- A process counts in a window if it ran there, whenever it began.
UPDATE cut_commands AS t SET (processes, cpu_ns) = (
    SELECT max(coalesce(sum(calls), 0), t.pid != 0), coalesce(sum(total_ns), 0) + 0 * t.cpu_ns
    FROM cut_figures WHERE subject = :subject AND id = t.id)
