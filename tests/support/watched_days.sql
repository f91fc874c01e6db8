-- Adds two days of a watched service `web` to a database, from 2026-01-05 00:00 UTC, in runs of an hour.
-- Its one thread runs in `serve` for 30% of the time, and else waits in `epoll_wait`. On the second day:
--   03:12:10  `compress` takes another 70% for 30 s. That hour has intervals of 10 s, and the others of a minute.
--   08:00     there is no run for two hours
--   12:20:20  profd is down for 20 s
--   15:30     it waits in `lock_table` for two minutes, and does not run
--   18:00     it has no process for half an hour
BEGIN;
CREATE TEMP TABLE hours AS
WITH RECURSIVE h(hour) AS (SELECT 0 UNION ALL SELECT hour + 1 FROM h WHERE hour < 47)
SELECT hour, 1000 + hour AS run FROM h WHERE hour NOT IN (32, 33);

CREATE TEMP TABLE spans AS
WITH RECURSIVE t(s) AS (SELECT 0 UNION ALL SELECT s + 10 FROM t WHERE s < 3590)
SELECT run, run * 10000 + s AS id, s, iif(hour = 27, 10, 60) AS length_s,
       iif(hour = 27, 10, iif(hour = 36 AND s = 1200, 40, 60)) * 10000000 AS percent_ns,
       hour = 27 AND s BETWEEN 730 AND 750 AS is_busy, hour = 39 AND s IN (1800, 1860) AS is_stuck
FROM hours, t WHERE (hour = 27 OR s % 60 = 0) AND NOT (hour = 42 AND s < 1800);

CREATE TEMP TABLE names (number, name, is_waiting);
INSERT INTO names VALUES (1, 'serve', 0), (2, 'compress', 0), (3, 'epoll_wait', 1), (4, 'lock_table', 1);

CREATE TEMP TABLE times AS
SELECT * FROM (
    SELECT run, id, run * 10 + number AS function_id, is_waiting, percent_ns * CASE name
        WHEN 'serve' THEN 30 * NOT is_stuck
        WHEN 'compress' THEN 70 * is_busy
        WHEN 'epoll_wait' THEN 70 * NOT (is_busy OR is_stuck)
        ELSE 100 * is_stuck END AS ns
    FROM spans, names)
WHERE ns;

INSERT INTO run_records (id, uuid, label, command, host, started_at_ns, duration_ns, has_ended, is_watched,
                         sample_event, sample_rate_hz, samples, stacks_sliced_until_ns)
SELECT run, randomblob(16), 'web', 'web', 'host', (1767571200 + hour * 3600) * 1000000000, 3600000000000, 1, 1,
       'cpu-clock', 19, 20000, 3600000000000
FROM hours;
INSERT INTO run_gaps (run_id, missing, cause, start_ns, end_ns)
VALUES (1036, 'samples', 'profd was down', 1220000000000, 1240000000000);
INSERT INTO modules (id, run_id, build_id, name) SELECT run, run, 'ab', 'web' FROM hours;
INSERT INTO functions (id, run_id, module_id, address, name, total_ns, self_ns, wait_total_ns, wait_self_ns,
                       preempted_total_ns, preempted_self_ns, estimated, self_estimated, sampled, inline_shift_ns)
SELECT function_id, run, run, number, name, sum(ns), sum(ns), sum(ns * t.is_waiting), sum(ns * t.is_waiting),
       0, 0, 1, 1, 1, 0
FROM times AS t JOIN names ON number = function_id % 10 GROUP BY function_id;
INSERT INTO threads (id, run_id, pid, tid, name, is_first, partial, total_ns, wait_total_ns, preempted_total_ns,
                     estimated)
SELECT run, run, 4242, 4242, 'web', 1, 0, sum(ns), sum(ns * is_waiting), 0, 1 FROM times GROUP BY run;

INSERT INTO intervals (id, run_id, subject, start_ns, end_ns, grain_s)
SELECT spans.id + key, run, value, s * 1000000000, (s + length_s) * 1000000000, length_s
FROM spans, json_each('["function", "thread"]');
INSERT INTO deltas (interval_id, subject_id, calls, total_ns, self_ns, wait_total_ns, wait_self_ns,
                    preempted_total_ns, preempted_self_ns)
SELECT id, function_id, 0, ns, ns, ns * is_waiting, ns * is_waiting, 0, 0 FROM times
UNION ALL
SELECT id + 1, run, 0, sum(ns), 0, sum(ns * is_waiting), 0, 0, 0 FROM times GROUP BY id;
COMMIT;
