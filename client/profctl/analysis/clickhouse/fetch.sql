-- Statements whose names begin with server_ are ClickHouse's, and NAME_columns makes the table for an answer here.
-- {noun} is "function" or "stack". The pieces that differ between the two are at the end.

-- name: expected_rows
SELECT sum({noun}_rows) FROM bounds

-- name: bounds_to_send
SELECT printf('%010d', minute), run, at_ns, edition FROM bounds

-- name: ends_to_send
SELECT run, at_ns FROM bounds WHERE sign = 1

-- What each function or stack gained: its later snapshots less its earlier ones. A figure is known only if it is in
-- every snapshot, and a row that was pushed twice counts once. The sum in floating point shows an overflow.
-- {run} is `run` to keep the runs apart and -1 to add them up, and {keys} are what is then grouped by.
-- name: server_totals
SELECT {run}, {noun}_id, count(), abs(sum(sign * toFloat64(ifNull(total_ns, 0)))) > 9e18,
       if(count(calls) = count(), sum(sign * calls), NULL),
       if(count(total_ns) = count(), sum(sign * total_ns), NULL),
       if(count(self_ns) = count(), sum(sign * self_ns), NULL),
       if(count(wait_total_ns) = count(), sum(sign * wait_total_ns), NULL),
       if(count(wait_self_ns) = count(), sum(sign * wait_self_ns), NULL),
       if(count(preempted_total_ns) = count(), sum(sign * preempted_total_ns), NULL),
       if(count(preempted_self_ns) = count(), sum(sign * preempted_self_ns), NULL),
       max(estimated), max(self_estimated), {own_sums}
FROM (SELECT run, at_ns, {noun}_id, if((run, at_ns) IN ends, 1, -1) AS sign,
             calls, total_ns, self_ns, wait_total_ns, wait_self_ns, {preempted}, estimated, self_estimated,
             {own_sources}
      FROM profd_{noun}_totals
      WHERE (minute, run, at_ns, edition) IN bounds
      LIMIT 1 BY run, at_ns, {noun}_id)
GROUP BY {keys}

-- name: server_preempted
preempted_total_ns, preempted_self_ns

-- For tables that lack those columns.
-- name: server_preempted_unknown
CAST(NULL AS Nullable(Int64)) AS preempted_total_ns, CAST(NULL AS Nullable(Int64)) AS preempted_self_ns

-- name: totals_columns
run_id INT, key INT, rows INT, overflows INT, calls INT, total_ns INT, self_ns INT, wait_total_ns INT, wait_self_ns INT,
preempted_total_ns INT, preempted_self_ns INT, estimated INT, self_estimated INT, {own_columns}

-- The server knows a run by its uuid. The + drops the column's type, which would keep the index from being used.
-- name: number_runs
UPDATE {noun}_totals SET run_id = (SELECT id FROM bounds WHERE run = +run_id)

-- name: has_overflow
SELECT max(overflows) FROM {noun}_totals

-- name: fetched_rows
SELECT sum(rows) FROM {noun}_totals

-- name: keys_to_send
SELECT DISTINCT key FROM {noun}_totals

-- name: server_names
SELECT {noun}_id, {names} FROM profd_{noun}s WHERE {noun}_id IN wanted LIMIT 1 BY {noun}_id

-- name: lacks_names
SELECT 1 FROM {noun}_totals WHERE key NOT IN (SELECT key FROM {noun}_names) LIMIT 1

-- name: count_runs
SELECT count(*) FROM runs

-- name: count_hosts
SELECT count(DISTINCT host) FROM runs

-- No row if none of the runs has calls.
-- name: count_runs_without_calls
SELECT sum(NOT has_calls) FROM bounds WHERE sign = 1 GROUP BY sign HAVING max(has_calls + 0)

-- name: label_sum
UPDATE temp.run_records SET label = iif(:run_count > 1, 'the sum of ' || :name, :name)

-- The pieces {stored_columns} and {stored_values}: what functions and stacks both store of their totals `t`.
-- A file marks calls that were not counted as `sampled`.
-- name: stored_columns
sampled, calls, total_ns, self_ns, wait_total_ns, wait_self_ns, preempted_total_ns, preempted_self_ns,
estimated, self_estimated

-- name: stored_values
t.calls IS NULL, max(coalesce(t.calls, 0), 0), max(t.total_ns, 0), max(t.self_ns, 0),
max(t.wait_total_ns, 0), max(t.wait_self_ns, 0), t.preempted_total_ns, t.preempted_self_ns,
t.estimated, t.self_estimated

-- A window has no longest call, and a run in which the function did nothing needs none.
-- name: server_function_sums
min(line),
if(min(sign) > 0 AND max(max_ns IS NULL AND (ifNull(calls, 0) > 0 OR ifNull(total_ns, 0) > 0)) = 0, max(max_ns), NULL),
if(count(source_self_ns) = count(), sum(sign * source_self_ns), NULL)

-- name: store_functions
INSERT INTO modules (run_id, build_id, name)
SELECT DISTINCT run_id, module, module FROM function_totals JOIN function_names USING (key) WHERE module IS NOT NULL;

INSERT INTO functions (id, run_id, module_id, name, symbol, file, line, max_ns, inline_shift_ns, {stored_columns})
SELECT t.rowid, t.run_id, coalesce(m.id, 0), function, symbol, file, line, max_ns, source_self_ns - self_ns,
       {stored_values}
FROM function_totals AS t
JOIN function_names USING (key)
LEFT JOIN modules AS m ON m.run_id = t.run_id AND m.build_id = module

-- name: server_stack_sums
if(count(preempted_ns) = count(), sum(sign * preempted_ns), NULL)

-- They are numbered by depth, since a parent's id must be lower than its children's.
-- name: store_stacks
CREATE INDEX temp.function_totals_by_key ON function_totals (run_id, key);
CREATE TEMP TABLE ordered AS SELECT * FROM stack_totals JOIN stack_names USING (key) ORDER BY run_id, depth, key;
CREATE INDEX temp.ordered_by_key ON ordered (run_id, key);

INSERT INTO stacks (id, run_id, parent_id, function_id, {stored_columns})
SELECT t.rowid, t.run_id,
       coalesce((SELECT rowid FROM ordered WHERE run_id = t.run_id AND key = t.parent_key), 0),
       (SELECT rowid FROM function_totals WHERE run_id = t.run_id AND key = t.function_key),
       {stored_values}
FROM ordered AS t;

INSERT INTO waits (id, run_id, stack_id, state, lock_id, holder_stack_id, holder_state, waits, wait_ns, max_ns)
SELECT rowid, run_id, rowid, 'preempted', 0, 0, '', NULL, preempted_ns, NULL FROM ordered WHERE preempted_ns > 0
