-- {runs} are the ids of the runs, with commas between, and {sum_id} is the id of the run that stands for them.
-- {source} goes before the name of a table to read: "main." for whole runs, and "cut_" for a window of time.

-- Leads from each id of {table} to the id in the sum, which is the lowest of the rows that become one.
-- name: create_id_map
CREATE TEMP TABLE same_{table} (old INTEGER PRIMARY KEY, new, shift)

-- name: match_runs
INSERT INTO same_run_records (old, new, shift)
SELECT id, {sum_id}, 0 FROM {source}run_records WHERE id IN ({runs})

-- name: has_one_run
SELECT count(*) = 1 FROM same_run_records

-- Each further build of a module has its addresses shifted, which keeps its blocks apart. Functions that are alike in
-- one run, such as a constructor's variants, may call each other, and so stay apart too.
-- name: match_functions
INSERT INTO same_modules (old, new, shift)
SELECT id, min(id) OVER (PARTITION BY name), (dense_rank() OVER (PARTITION BY name ORDER BY first_of_build) - 1) << 40
FROM (SELECT id, name, min(id) OVER (PARTITION BY name, build_id) AS first_of_build
      FROM {source}modules
      WHERE run_id IN ({runs}));

INSERT INTO same_functions (old, new, shift)
SELECT id, min(id) OVER (PARTITION BY module, name, file, twin), shift
FROM (SELECT id, m.new AS module, name, file, coalesce(shift, 0) AS shift,
             row_number() OVER (PARTITION BY run_id, m.new, name, file ORDER BY line, address) AS twin
      FROM {source}functions LEFT JOIN same_modules AS m ON m.old = module_id
      WHERE run_id IN ({runs}))

-- A parent's id is lower than its children's, so parents come first.
-- name: stacks_to_match
SELECT id, parent_id, new
FROM {source}stacks LEFT JOIN same_functions ON old = function_id
WHERE run_id IN ({runs})
ORDER BY id

-- name: match_stack
INSERT INTO same_stacks (old, new, shift) VALUES (:old, :new, 0)

-- The frames for any table, whose row is `t`. {run_column} holds the run's id.

-- name: match_rows
INSERT INTO same_{table} (old, new, shift)
SELECT id, min(id) OVER (PARTITION BY {keys}), 0 FROM {source}{table} AS t WHERE t.{run_column} IN ({runs})

-- name: sum_rows
INSERT INTO temp.{table} ({columns})
SELECT {values} FROM {source}{table} AS t WHERE t.{run_column} IN ({runs}) GROUP BY {keys}

-- A bare number would name a column in GROUP BY.
-- name: new_run_id
(0 + {sum_id})

-- name: new_id
coalesce((SELECT new FROM same_{table} WHERE old = t.{column}), 0)

-- name: new_address
t.{column} + coalesce((SELECT shift FROM same_functions WHERE old = t.function_id), 0)

-- The rows of a single run need no matching.
-- name: copy_rows
INSERT INTO temp.{table} ({columns}) SELECT {values} FROM {source}{table}

-- name: keep_ids
INSERT INTO same_{table} (old, new, shift) SELECT id, id, 0 FROM {source}{table}

-- Each run's threads stay apart.
-- name: list_threads
DROP TABLE temp.threads;
CREATE TEMP TABLE threads AS SELECT * FROM {source}threads WHERE run_id IN ({runs});
UPDATE temp.threads SET run_id = {sum_id}, is_first = 0;
CREATE UNIQUE INDEX temp.threads_by_id ON threads (id)

-- A view, so that they are worked out only if someone asks.
-- name: list_shares
DROP TABLE temp.shares;
CREATE TEMP VIEW shares AS
SELECT {sum_id} AS run_id, *
FROM (SELECT 0 AS subject, new AS subject_id, thread_id, calls, total_ns, self_ns
      FROM main.thread_functions CROSS JOIN same_functions ON old = function_id
      WHERE run_id IN ({runs})
      UNION ALL
      SELECT 1, new, thread_id, calls, total_ns, self_ns
      FROM main.thread_stacks CROSS JOIN same_stacks ON old = stack_id
      WHERE run_id IN ({runs})
      UNION ALL
      SELECT 2, new, thread_id, calls, total_ns, NULL
      FROM main.thread_edges CROSS JOIN same_edges ON old = edge_id
      WHERE run_id IN ({runs}))

-- name: list_rules
INSERT INTO temp.rules (run_id, position, action, pattern, matched)
SELECT {sum_id}, row_number() OVER (ORDER BY min(run_id), min(position)), action, pattern, max(matched)
FROM {source}rules
WHERE run_id IN ({runs})
GROUP BY action, pattern

-- name: drop_unshared_tags
DELETE FROM temp.tags
WHERE value IS NULL
   OR (SELECT count(*) FROM same_run_records) >
      (SELECT count(*) FROM {source}tags AS t WHERE t.run_id IN ({runs}) AND t.name = tags.name)

-- name: has_histograms
SELECT EXISTS (SELECT 1 FROM {source}histograms)

-- A function gets none if some of its calls were in a run that has no histograms, or has lost them to the size cap.
-- name: histograms
WITH parts AS MATERIALIZED (
    SELECT new, run_id, calls, buckets, long_buckets, timed_calls
    FROM {source}functions
    CROSS JOIN same_functions ON id = old
    LEFT JOIN {source}histograms ON function_id = old
    WHERE run_id IN ({runs}))
SELECT new, group_concat(buckets), group_concat(long_buckets), count(buckets) > count(timed_calls)
FROM parts
GROUP BY new
HAVING count(buckets) AND NOT max(calls > 0 AND run_id NOT IN (SELECT run_id FROM parts WHERE buckets IS NOT NULL))

-- A metric whose units differ is left out, and one stands in for time only if it does so in every run.
-- name: drop_unshared_metrics
DELETE FROM temp.run_metrics WHERE unit IS NULL OR rule IS NULL;
UPDATE temp.run_metrics AS m SET is_default = 0
WHERE (SELECT count(*) FROM same_run_records) >
      (SELECT count(*) FROM {source}run_metrics WHERE run_id IN ({runs}) AND name = m.name AND is_default)

-- name: lacks_sample_event
SELECT sample_event IS NULL FROM temp.run_records

-- name: drop_samples
DELETE FROM temp.samples;
DELETE FROM temp.sampled_lines;
UPDATE temp.metric_functions SET total_samples = 0, self_samples = 0

-- name: label_sum
UPDATE temp.run_records SET label = 'the sum of runs ' || :ids

-- A window's calls, waits and intervals keep their ids, but get the sum's functions, stacks and times.
-- name: renumber_logs
UPDATE cut_kept_calls
SET run_id = {sum_id},
    start_ns = start_ns + offset_ns,
    function_id = (SELECT new FROM same_functions WHERE old = function_id),
    stack_id = (SELECT new FROM same_stacks WHERE old = stack_id),
    parts = iif(parts IS NULL, NULL, (
        SELECT json_group_array(json_set(value,
                   '$[1]', (SELECT new FROM same_stacks WHERE old = json_extract(value, '$[1]'))))
        FROM json_each(parts))),
    waits = iif(waits IS NULL, NULL, (
        SELECT json_group_array(json_set(value,
                   '$[1]', (SELECT new FROM same_waits WHERE old = json_extract(value, '$[1]')),
                   '$[4]', json_extract(value, '$[4]') + offset_ns,
                   '$[5]', (SELECT new FROM same_stacks WHERE old = json_extract(value, '$[5]'))))
        FROM json_each(waits)))
FROM cut_spans WHERE run = run_id;

UPDATE cut_kept_waits
SET run_id = {sum_id},
    start_ns = start_ns + offset_ns,
    lock_id = (SELECT new FROM same_locks WHERE old = lock_id),
    wait_id = (SELECT new FROM same_waits WHERE old = wait_id)
FROM cut_spans WHERE run = run_id;

UPDATE cut_intervals
SET run_id = {sum_id}, start_ns = start_ns + offset_ns, end_ns = end_ns + offset_ns
FROM cut_spans WHERE run = run_id

-- For a row `d` of an interval's figures. The numbers are those of Subject in figures.h.
-- name: new_subject_id
CASE d.subject WHEN 1 THEN (SELECT new FROM same_functions WHERE old = d.subject_id)
               WHEN 2 THEN (SELECT new FROM same_stacks WHERE old = d.subject_id)
               WHEN 3 THEN (SELECT new FROM same_edges WHERE old = d.subject_id)
               ELSE d.subject_id END

-- name: set_times
UPDATE temp.run_records SET started_at_ns = :since, duration_ns = :until - :since
