-- {noun} is "function" or "stack". A `key` is what the server knows a function or a stack by, the same on every host.

-- The piece {figures}: the columns that add up over time.
-- name: figures
calls, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns, preempted_self_ns

-- The piece {as_stored}: what is taken unchanged from the run's record.
-- name: as_stored
host, label, started_at_ns, duration_ns, has_ended, exit_status, is_timed, was_paused, uncounted_calls, dropped_events,
sample_event, sample_rate_hz, sampling_note, lost_samples, cut_samples, overhead_ns, samples, on_cpu_ns, sampled_cpu_ns

-- The piece {known_figures}, of a function or stack `t`. No calls where there are samples means that none were counted.
-- name: known_figures
iif(t.sampled AND t.calls = 0, NULL, t.calls), t.total_ns, t.self_ns, t.wait_total_ns, t.wait_self_ns,
t.preempted_total_ns, t.preempted_self_ns

-- name: create_tables
CREATE TEMP TABLE held_run ({as_stored}, command, run, edition, progress, is_incomplete, calls, tags,
                            filter_rules, gaps);
CREATE TEMP TABLE held_functions (id INTEGER PRIMARY KEY, key, line, {figures}, estimated, self_estimated,
                                  max_ns, inline_shift_ns, buckets);
CREATE TEMP TABLE held_stacks (id INTEGER PRIMARY KEY, key, parent_key, function_key, depth, {figures},
                               estimated, self_estimated, preempted_ns DEFAULT 0, has_only_metrics);
CREATE TEMP TABLE held_deltas (subject, twice_middle_ns, id, {figures});
CREATE INDEX temp.held_deltas_by_time ON held_deltas (subject, twice_middle_ns);
CREATE TEMP TABLE held_metrics (metric, unit, rule, subject, id, total_amount, self_amount, total_error, self_error);
CREATE TEMP TABLE held_times (at_ns INTEGER PRIMARY KEY)

-- name: empty_tables
DELETE FROM held_run;
DELETE FROM held_functions;
DELETE FROM held_stacks;
DELETE FROM held_metrics;
DELETE FROM held_deltas;
DELETE FROM held_times

-- A run that holds several ranks is not that of the first, so it loses that tag.
-- name: hold_record
INSERT INTO held_run ({as_stored}, command, run, edition, progress, is_incomplete, calls, tags, filter_rules, gaps)
SELECT {as_stored}, {command},
       (SELECT uuid FROM runs WHERE id = :run),
       hash(r.duration_ns, {progress}, r.pruned_until_ns, (SELECT count(*) FROM intervals WHERE run_id = :run)),
       {progress},
       incomplete OR EXISTS (SELECT 1 FROM processes WHERE state = 'lost' AND run_id = :run),
       (SELECT total(calls) FROM functions WHERE run_id = :run),
       (SELECT group_concat(quote_for_array(name || '=' || value))
        FROM run_tags
        WHERE run_id = :run
          AND NOT (name = 'rank'
                   AND EXISTS (SELECT 1 FROM threads WHERE run_id = :run AND CAST(rank AS TEXT) != value))),
       (SELECT json_group_array(json_array(action, pattern, matched)) FROM filter_rules WHERE run_id = :run),
       (SELECT json_group_array(json_array(missing, cause, start_ns, end_ns)) FROM gaps WHERE run_id = :run)
FROM run_records AS r
WHERE id = :run

-- Functions that are alike in one run, such as a constructor's variants, are numbered.
-- name: hold_functions
INSERT INTO held_functions (id, key, line, {figures}, estimated, self_estimated, max_ns, inline_shift_ns, buckets)
SELECT t.id, hash(m.name, t.name, file, row_number() OVER (PARTITION BY m.name, t.name, file ORDER BY t.id)), line,
       {known_figures}, t.estimated, t.self_estimated, min(max_ns, total_ns), inline_shift_ns, buckets
FROM functions AS t
LEFT JOIN modules AS m ON m.id = module_id
LEFT JOIN histograms ON function_id = t.id
WHERE t.run_id = :run

-- name: hold_stacks
WITH RECURSIVE tree(id, key, parent_key, function_key, depth) AS (
    SELECT 0, 0, 0, 0, 0
    UNION ALL
    SELECT s.id, hash(tree.key, f.key), tree.key, coalesce(f.key, 0), depth + 1
    FROM tree
    CROSS JOIN stacks AS s ON s.run_id = :run AND s.parent_id = tree.id
    LEFT JOIN held_functions AS f ON f.id = s.function_id)
INSERT INTO held_stacks (id, key, parent_key, function_key, depth, {figures}, estimated, self_estimated,
                         has_only_metrics)
SELECT tree.*, {known_figures}, t.estimated, t.self_estimated, has_only_metrics
FROM tree JOIN stacks AS t USING (id)

-- name: hold_preempted
UPDATE held_stacks SET preempted_ns = w.ns
FROM (SELECT stack_id, sum(wait_ns) AS ns FROM waits WHERE run_id = :run AND state = 'preempted' GROUP BY stack_id) AS w
WHERE id = w.stack_id

-- name: hold_metrics
INSERT INTO held_metrics (metric, unit, rule, subject, id, total_amount, self_amount, total_error, self_error)
SELECT metric, unit, rule, 'run', 0, amount, NULL, error, NULL FROM metrics WHERE run_id = :run
UNION ALL
SELECT metric, m.unit, rule, 'function', key, total_amount, self_amount, total_error, self_error
FROM function_metrics JOIN metrics AS m USING (run_id, metric) JOIN held_functions ON id = function_id
WHERE run_id = :run
UNION ALL
SELECT metric, m.unit, rule, 'stack', key, total_amount, self_amount, total_error, self_error
FROM stack_metrics JOIN metrics AS m USING (run_id, metric) JOIN held_stacks ON id = stack_id
WHERE run_id = :run

-- The times of earlier snapshots: where the first interval of each :spacing starts, unless that is close to the
-- server's newest snapshot, at :after, or to the run's end.
-- name: hold_times
INSERT INTO held_times (at_ns)
SELECT min(start_ns) FROM intervals
WHERE run_id = :run
GROUP BY start_ns / :spacing
HAVING min(start_ns) > :after + :spacing / 4 * 3 AND min(start_ns) < (SELECT duration_ns FROM held_run) - :spacing / 2

-- They are needed only for earlier snapshots.
-- name: hold_deltas
INSERT INTO held_deltas (subject, twice_middle_ns, id, {figures})
SELECT '{noun}', start_ns + end_ns, {noun}_id, {figures}
FROM {noun}_intervals
WHERE run_id = :run AND end_ns > :after AND EXISTS (SELECT 1 FROM held_times)

-- name: held_duration
SELECT duration_ns FROM held_run

-- name: is_held
SELECT count(*) FROM held_run

-- name: time_before
SELECT max(at_ns) FROM held_times WHERE at_ns < :at

-- Turns the totals at :from into those at :to. As in a time window, an interval lies on the side where its middle is.
-- name: go_back
UPDATE held_{noun}s
SET calls = calls - d.calls_since,
    total_ns = total_ns - total,
    self_ns = self_ns - self,
    wait_total_ns = wait_total_ns - wait_total,
    wait_self_ns = wait_self_ns - wait_self,
    preempted_total_ns = preempted_total_ns - preempted_total,
    preempted_self_ns = preempted_self_ns - preempted_self
FROM (SELECT id AS changed, sum(calls) AS calls_since, sum(total_ns) AS total, sum(self_ns) AS self,
             coalesce(sum(wait_total_ns), 0) AS wait_total, coalesce(sum(wait_self_ns), 0) AS wait_self,
             coalesce(sum(preempted_total_ns), 0) AS preempted_total,
             coalesce(sum(preempted_self_ns), 0) AS preempted_self
      FROM held_deltas
      WHERE subject = '{noun}' AND twice_middle_ns > 2 * :to AND twice_middle_ns <= 2 * :from
      GROUP BY id) AS d
WHERE id = changed
