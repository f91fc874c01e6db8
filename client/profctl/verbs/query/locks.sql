-- name: own_function
-- The innermost function of a stack that is the program's own, or else the innermost of all.
coalesce((WITH RECURSIVE up(id, name) AS (
              SELECT w.{who}_stack_id, NULL UNION ALL
              SELECT s.parent_id, iif(instr(f.file, '/include/c++/') OR f.name GLOB 'std::*' OR f.name GLOB '__gthread*',
                                      NULL, f.name)
              FROM up JOIN stacks AS s USING (id) JOIN functions AS f ON f.id = s.function_id WHERE up.name IS NULL)
          SELECT max(name) FROM up), w.{who}_function)

-- name: all_locks
-- Each lock, with the waiter and the holder that account for most of its waiting.
-- Beside max(), SQLite takes a bare column from the row that has the maximum.
(WITH chosen AS MATERIALIZED (
     SELECT run_id, lock_id, lock, lock_kind, waits, wait_ns, max_ns, holder_state,
            {waiter} AS function, {holder} AS holder_function
     FROM (SELECT *, (SELECT function_id FROM stacks WHERE id = waiter_stack_id) AS waiter_id
           FROM wait_stats WHERE run_id = :run AND lock_id IS NOT NULL) AS w
     WHERE {filter}),
 sums AS (
     SELECT run_id, lock_id, lock, lock_kind AS kind, sum(waits) AS waits, sum(wait_ns) AS wait_ns, max(max_ns) AS max_ns
     FROM chosen GROUP BY lock_id),
 waiters AS (
     SELECT lock_id, function, max(ns) AS function_wait_ns
     FROM (SELECT lock_id, function, sum(wait_ns) AS ns FROM chosen GROUP BY lock_id, function) GROUP BY lock_id),
 holders AS (
     SELECT lock_id, holder_function, holder_state, max(ns) AS holder_wait_ns
     FROM (SELECT lock_id, holder_function, holder_state, sum(wait_ns) AS ns FROM chosen GROUP BY 1, 2, 3)
     GROUP BY lock_id)
 SELECT * FROM sums JOIN waiters USING (lock_id) JOIN holders USING (lock_id))

-- name: holder_in_words
, CASE holder_state WHEN 'brief' THEN 'held it briefly' WHEN 'lock' THEN 'waiting for a lock'
                    ELSE coalesce(holder_state, iif(holder_function IS NULL, NULL, 'was')) END
  || iif(holder_function NOTNULL, ' in ', '') AS holder_prefix,
  coalesce(holder_function, iif(holder_state NOTNULL, '', NULL)) AS holder,
  iif(coalesce(holder_function, holder_state) NOTNULL, printf(' (%.0f%%)', 100.0 * holder_wait_ns / max(wait_ns, 1)), NULL)
      AS holder_suffix

-- name: ranked_locks
SELECT *{more_columns} FROM {locks} ORDER BY kind = 'condition', wait_ns DESC, lock_id LIMIT :limit

-- name: has_conditions
SELECT 1 FROM lock_stats WHERE run_id = :run AND kind = 'condition'

-- name: counted_functions
SELECT count(calls) FROM function_stats WHERE run_id = :run
