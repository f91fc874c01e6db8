-- Adds minutes to run 1 as the daemon would, given a table `plan` of (functions, minutes). The run began on 1 January
-- 2026 at midnight. Function N has two stacks and gains 100 N calls a minute; its times vary at random.
CREATE TEMP TABLE numbers AS
WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up, plan WHERE n < max(functions * 2, minutes, 20))
SELECT n FROM up;
UPDATE run_records SET started_at_ns = unixepoch('2026-01-01') * 1000000000, duration_ns = 0, has_ended = 0,
    exit_status = NULL WHERE NOT EXISTS (SELECT 1 FROM functions);
INSERT OR IGNORE INTO modules (id, run_id, build_id, name) VALUES (1, 1, 'abcd', 'service');
INSERT OR IGNORE INTO functions (id, run_id, module_id, address, name, file, line, calls, total_ns, self_ns, max_ns,
                                 estimated, self_estimated, sampled, inline_shift_ns)
SELECT n, 1, 1, n, 'step_' || n, 'service.c', n, 0, 0, 0, 5000, n % 5 = 0, n % 5 = 0, 0, 0
FROM numbers, plan WHERE n <= functions;
INSERT OR IGNORE INTO stacks (id, run_id, parent_id, function_id, calls, total_ns, self_ns, estimated, self_estimated,
                              sampled)
SELECT n, 1, n / 2, (n + 1) / 2, 0, 0, 0, 0, 0, 0 FROM numbers, plan WHERE n <= functions * 2;

CREATE TEMP TABLE known AS SELECT coalesce(max(id), 0) AS last_interval FROM intervals;
INSERT INTO intervals (run_id, start_ns, end_ns, middle_at_ns, grain_s)
SELECT 1, duration_ns + (n - 1) * 60000000000, duration_ns + n * 60000000000,
       started_at_ns + duration_ns + n * 60000000000 - 30000000000, 60
FROM numbers, plan, run_records WHERE n <= minutes;
CREATE TEMP TABLE deltas AS
SELECT i.id AS interval_id, column1 AS subject, n AS subject_id, iif(column1 = 1, 100 * n, 50 * ((n + 1) / 2)) AS calls,
       200000000 + abs(random() % 100000000) AS total_ns, 100000000 + abs(random() % 100000000) AS self_ns
FROM intervals AS i, known, plan, numbers, (VALUES (1), (2)) WHERE i.id > last_interval AND n <= functions * column1;
-- As in schema/store/figures.c, where subject 1 is a function and 2 a stack.
INSERT INTO interval_figures (interval_id, packed)
SELECT interval_id, group_concat(
    printf('%dD%dA%dA0A0A%dC%dF', subject, calls, self_ns, total_ns - self_ns * (subject = 2), subject_id)
    || iif(subject = 2 AND subject_id > 1, printf('2D0A0A0A0AB%dC%dF', total_ns, subject_id / 2), ''), '')
FROM deltas GROUP BY 1;

CREATE TEMP TABLE gains AS
SELECT subject, subject_id, sum(calls) AS calls, sum(total_ns) AS total_ns, sum(self_ns) AS self_ns
FROM deltas GROUP BY 1, 2;
UPDATE functions AS f SET calls = f.calls + g.calls, total_ns = f.total_ns + g.total_ns, self_ns = f.self_ns + g.self_ns
FROM gains AS g WHERE subject = 1 AND subject_id = id;
UPDATE stacks AS s SET calls = s.calls + g.calls, total_ns = s.total_ns + g.total_ns, self_ns = s.self_ns + g.self_ns
FROM gains AS g WHERE subject = 2 AND subject_id = id;
UPDATE run_records SET duration_ns = duration_ns + minutes * 60000000000 FROM plan;
INSERT OR REPLACE INTO histograms (function_id, p50_ns, p90_ns, p99_ns, p999_ns, buckets)
SELECT id, 1, 1, 1, 1, (SELECT json_group_array(json_array(n, (id + n) * 100, (id + n + 1) * 100, calls * n / 210))
                        FROM numbers WHERE n <= 20) FROM functions;
DROP TABLE numbers;
DROP TABLE known;
DROP TABLE gains;
DROP TABLE deltas;
