-- Each run, or thread, and the name of its group or NULL.
-- name: make_members
CREATE TEMP TABLE members (run_id INTEGER, thread_id INTEGER, name TEXT)

-- name: add_runs
INSERT INTO members (run_id, thread_id, name)
SELECT id, NULL, iif(:by = 'host', host, (SELECT value FROM main.run_tags WHERE run_id = r.id AND name = :by))
FROM main.runs AS r WHERE id IN ({runs})

-- name: summed_runs
SELECT old FROM same_run_records

-- name: has_ranks_within_runs
SELECT 1 FROM members AS m JOIN main.threads AS t USING (run_id)
WHERE rank IS NOT NULL AND m.name IS NOT CAST(rank AS TEXT) LIMIT 1

-- A thread that only samples have seen goes with its process.
-- name: replace_runs_by_threads
INSERT INTO members (run_id, thread_id, name)
SELECT run_id, t.id, iif(count(rank) OVER (PARTITION BY run_id), max(rank) OVER (PARTITION BY run_id, pid), m.name)
FROM members AS m JOIN main.threads AS t USING (run_id);
DELETE FROM members WHERE thread_id IS NULL;

-- name: member_runs
SELECT group_concat(DISTINCT run_id) FROM members

-- name: make_groups
CREATE TEMP TABLE groups AS
SELECT DISTINCT name FROM members WHERE name IS NOT NULL ORDER BY CAST(name AS INTEGER), name;
CREATE TEMP TABLE parts (id, name, figure, PRIMARY KEY (id, name)) WITHOUT ROWID;

-- name: summed_id
(SELECT new FROM {same} WHERE old = v.{id})

-- name: add_parts
INSERT INTO parts (id, name, figure)
SELECT {id}, m.name, {add}({figure}) FROM main.{view} AS v JOIN members AS m USING ({member})
WHERE v.run_id IN ({runs}) AND m.name IS NOT NULL AND {condition} GROUP BY 1, 2

-- name: make_idle_of_runs
CREATE TEMP TABLE idle_groups AS
SELECT m.name, i.id AS stack_id, sum(v.wait_self_ns - coalesce(v.preempted_self_ns, 0)) AS ns
FROM members AS m CROSS JOIN main.stack_stats AS v USING (run_id) CROSS JOIN idle_stacks AS i ON i.id = {stack}
WHERE i.self_ns > 0 GROUP BY 1, 2;
CREATE INDEX temp.idle_groups_by_name ON idle_groups (name);

-- name: make_idle_of_threads
CREATE TEMP TABLE idle_groups AS
SELECT m.name, stack_id, sum(ns) AS ns
FROM idle_visits AS v JOIN members AS m USING (thread_id) GROUP BY 1, 2;
CREATE INDEX temp.idle_groups_by_name ON idle_groups (name);

-- name: names
SELECT name FROM groups

-- name: idle_of_group
SELECT stack_id, ns FROM idle_groups WHERE name = :name

-- name: take_idle_out
UPDATE parts SET figure = figure - i.{column} FROM {idle} AS i
WHERE parts.id = i.id AND parts.name = :name AND i.{column} > 0

-- name: count_groups
SELECT count(*) FROM groups

-- name: count_inside
SELECT count(name) FROM members

-- name: count_outside
SELECT count(*) FROM members WHERE name IS NULL

-- name: is_uneven
SELECT min(runs) < max(runs)
FROM (SELECT count(DISTINCT run_id) AS runs FROM members WHERE name IS NOT NULL GROUP BY name)

-- A group in which it never ran has 0.
-- name: spreads
(SELECT s.* FROM (SELECT id, iif(count(*) < (SELECT count(*) FROM groups), 0, min(figure)) AS least,
                         max(figure) AS most, total(figure) / (SELECT count(*) FROM groups) AS mean
                  FROM parts GROUP BY id) AS s
 CROSS JOIN {totals} AS v ON v.{id} = s.id
 WHERE v.{figure} IS NOT NULL AND {functions})

-- name: rows
SELECT run_id, {columns}, least AS least_{unit}, {mean} AS mean_{unit}, most AS most_{unit},
       round(most / mean, 2) AS ratio,
       (SELECT name FROM groups AS g
        WHERE coalesce((SELECT figure FROM parts WHERE id = s.id AND name = g.name), 0) = s.least LIMIT 1) AS least_in,
       (SELECT name FROM groups AS g
        WHERE coalesce((SELECT figure FROM parts WHERE id = s.id AND name = g.name), 0) = s.most LIMIT 1) AS most_in,
       {estimated} AS estimated
FROM (SELECT * FROM {spreads} ORDER BY most DESC, id LIMIT :limit) AS s CROSS JOIN {totals} AS v ON v.{id} = s.id
ORDER BY most DESC, id

-- name: idle_of_all
SELECT stack_id, sum(ns) FROM idle_groups GROUP BY 1
