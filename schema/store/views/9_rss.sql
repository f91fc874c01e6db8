CREATE VIEW process_rss AS  -- Each process's resident memory. Of those that have ended, a run keeps the 256 largest.
SELECT run_id, pid, name,
       rss_bytes,            -- when it was last read; NULL if it was gone before that
       peak_rss_bytes,       -- the kernel's high-water mark, since the process began; NULL if it ended unseen
       seen_peak_rss_bytes,  -- the most that it is known to have had during the run
       end_ns                -- when it was found gone; NULL if it was there until the run's end
FROM rss_processes;

CREATE VIEW process_rss_intervals AS  -- The same over time: one row per process in each interval of its life.
SELECT i.run_id, i.start_ns, i.end_ns, p.pid, p.name,
       r.rss_bytes,  -- when it was last read, in the interval or before
       iif(r.start_ns = i.start_ns, r.most_rss_bytes, r.rss_bytes) AS most_rss_bytes  -- with any spike to a new peak
FROM rss_processes AS p JOIN intervals AS i ON i.run_id = p.run_id AND (p.end_ns IS NULL OR i.start_ns <= p.end_ns)
JOIN rss_readings AS r ON r.run_id = p.run_id AND r.pid = p.pid AND r.start_ns = (
    SELECT max(start_ns) FROM rss_readings WHERE run_id = p.run_id AND pid = p.pid AND start_ns <= i.start_ns)
WHERE p.end_ns IS NULL OR i.start_ns < p.end_ns OR r.start_ns = i.start_ns;
