CREATE VIEW interval_rows AS  -- Behind the next four, and may change between releases. It unpacks interval_figures.
SELECT i.run_id, i.start_ns, i.end_ns,
       k.value AS subject,  -- 1 for a function, 2 a stack, 3 an edge, 4 a thread
       json_extract(d.value, '$[0]') AS subject_id, json_extract(d.value, '$[1]') AS calls,
       json_extract(d.value, '$[2]') AS total_ns, json_extract(d.value, '$[3]') AS self_ns,
       json_extract(d.value, '$[4]') AS wait_total_ns, json_extract(d.value, '$[5]') AS wait_self_ns,
       json_extract(d.value, '$[6]') AS preempted_total_ns, json_extract(d.value, '$[7]') AS preempted_self_ns
FROM intervals AS i CROSS JOIN json_each('[1,2,3,4]') AS k CROSS JOIN interval_figures AS p ON p.interval_id = i.id
CROSS JOIN json_each((
    -- Figure 0 is calls. 1 to 3 are the self time on a core, preempted and blocked, and 4 to 6 the same of the total.
    WITH RECURSIVE added(subject, id, figure, amount) AS (
        SELECT entry.subject, entry.id, figure.key, figure.value FROM (
            SELECT kind.key + 0 AS subject, list.key AS figures,
                   sum(step.value) OVER (PARTITION BY kind.id ORDER BY list.id, step.key) AS id
            FROM json_each('{"' || replace(replace(replace(replace(replace(replace(
                     iif(typeof(p.packed) = 'text', p.packed, hex(p.packed)),
                     'A', ','), 'B', '-'), 'C', '":['), 'D', '":{"'), 'E', '],"'), 'F', ']},"') || '":{}}') AS kind,
                 json_each(kind.value) AS list, json_each(list.value) AS step
            WHERE kind.key + 0 IN (k.value, iif(k.value < 4, 2, 0))) AS entry,
            json_each('[' || entry.figures || ']') AS figure
        WHERE figure.value
        UNION ALL  -- a stack's self time is part of its total, and its total is part of its parent's
        SELECT 2, iif(figure < 4, id, parent_id), iif(figure < 4, figure + 3, figure), amount
        FROM added JOIN stacks AS s USING (id)
        WHERE subject = 2 AND figure BETWEEN 1 AND 6 AND (figure < 4 OR parent_id BETWEEN 1 AND s.id - 1))
    SELECT json_group_array(json_array(id, calls, total, self, wait_total, wait_self, preempted_total, preempted_self))
    FROM (SELECT CASE WHEN a.subject = k.value THEN a.id  -- or else it is a stack's, which passes it on
                      WHEN k.value = 1 THEN iif(figure BETWEEN 1 AND 3, s.host_id, iif(s.edge_id, s.function_id, 0))
                      ELSE iif(figure BETWEEN 1 AND 3, 0, s.edge_id) END AS id,
                 sum(amount * (figure = 0)) AS calls,
                 sum(amount * (figure BETWEEN 4 AND 6)) AS total, sum(amount * (figure BETWEEN 1 AND 3)) AS self,
                 sum(amount * (figure IN (5, 6) AND k.value != 3)) AS wait_total,
                 sum(amount * (figure IN (2, 3))) AS wait_self,
                 sum(amount * (figure = 5 AND k.value != 3)) AS preempted_total,
                 sum(amount * (figure = 2)) AS preempted_self
          FROM added AS a LEFT JOIN stacks AS s ON a.subject != k.value AND s.id = a.id GROUP BY 1)
    WHERE id)) AS d;

CREATE VIEW function_intervals AS  -- What each function added between two times: by the second, coarser with age.
SELECT d.run_id, d.start_ns, d.end_ns,
       d.subject_id AS function_id,
       f.name AS function, d.calls,
       -- What is unknown of the whole run is unknown here too.
       d.total_ns + 0 * f.total_ns AS total_ns, d.self_ns + 0 * f.self_ns AS self_ns,
       d.wait_total_ns + 0 * f.wait_total_ns AS wait_total_ns, d.wait_self_ns + 0 * f.wait_self_ns AS wait_self_ns,
       d.preempted_total_ns + 0 * f.preempted_total_ns AS preempted_total_ns,
       d.preempted_self_ns + 0 * f.preempted_self_ns AS preempted_self_ns,
       d.wait_total_ns - d.preempted_total_ns + 0 * f.preempted_total_ns AS blocked_total_ns,
       d.wait_self_ns - d.preempted_self_ns + 0 * f.preempted_self_ns AS blocked_self_ns
FROM interval_rows AS d LEFT JOIN functions AS f ON f.id = d.subject_id
WHERE d.subject = 1 AND (d.calls OR d.total_ns OR d.self_ns OR d.wait_total_ns OR d.wait_self_ns
                         OR d.preempted_total_ns OR d.preempted_self_ns);

CREATE VIEW stack_intervals AS  -- The same for stacks.
SELECT d.run_id, d.start_ns, d.end_ns, d.subject_id AS stack_id, d.calls + 0 * k.calls AS calls,
       d.total_ns + 0 * k.total_ns AS total_ns, d.self_ns + 0 * k.self_ns AS self_ns,
       d.wait_total_ns + 0 * k.wait_total_ns AS wait_total_ns, d.wait_self_ns + 0 * k.wait_self_ns AS wait_self_ns,
       d.preempted_total_ns + 0 * k.preempted_total_ns AS preempted_total_ns,
       d.preempted_self_ns + 0 * k.preempted_self_ns AS preempted_self_ns,
       d.wait_total_ns - d.preempted_total_ns + 0 * k.preempted_total_ns AS blocked_total_ns,
       d.wait_self_ns - d.preempted_self_ns + 0 * k.preempted_self_ns AS blocked_self_ns
FROM interval_rows AS d LEFT JOIN stacks AS k ON k.id = d.subject_id
WHERE d.subject = 2 AND (d.calls OR d.total_ns OR d.self_ns OR d.wait_total_ns OR d.wait_self_ns
                         OR d.preempted_total_ns OR d.preempted_self_ns);

CREATE VIEW edge_intervals AS  -- The same for edges.
SELECT d.run_id, d.start_ns, d.end_ns, d.subject_id AS edge_id, d.calls, d.total_ns + 0 * e.total_ns AS total_ns
FROM interval_rows AS d LEFT JOIN edges AS e ON e.id = d.subject_id
WHERE d.subject = 3 AND (d.calls OR d.total_ns);

CREATE VIEW thread_intervals AS  -- The same for threads.
SELECT d.run_id, d.start_ns, d.end_ns, d.subject_id AS thread_id, d.calls, d.total_ns + 0 * t.total_ns AS total_ns,
       d.wait_total_ns + 0 * t.wait_total_ns AS wait_total_ns,
       d.preempted_total_ns + 0 * t.preempted_total_ns AS preempted_total_ns,
       d.wait_total_ns - d.preempted_total_ns + 0 * t.preempted_total_ns AS blocked_total_ns
FROM interval_rows AS d LEFT JOIN threads AS t ON t.id = d.subject_id
WHERE d.subject = 4 AND (d.calls OR d.total_ns OR d.wait_total_ns OR d.preempted_total_ns);

CREATE VIEW activity AS  -- One row per stored interval: what all the run's threads did in it. It unpacks nothing.
SELECT i.run_id, i.start_ns, i.end_ns,
       iif(r.sample_event IS NULL, NULL, i.total_ns - i.wait_ns) AS cpu_ns,  -- these three need samples
       i.wait_ns - i.preempted_ns AS blocked_ns, i.preempted_ns,
       iif(r.is_timed, i.total_ns, NULL) AS total_ns,
       i.rss_bytes,      -- the resident memory of all its processes together, when last read in the interval
       i.most_rss_bytes  -- the most that they are known to have had at once in it
FROM intervals AS i JOIN run_records AS r ON r.id = i.run_id WHERE i.total_ns IS NOT NULL;
