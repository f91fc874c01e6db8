-- The tables become views, so that they cost nothing unless someone asks. {sum_id} is the id of the sum's run.

-- A process that lives through several runs, as a watched one does, is one row, and the latest run says what it is now.
-- {parts} is one of the two below.
-- name: list_processes
DROP TABLE temp.rss_processes;
CREATE TEMP VIEW rss_processes AS
SELECT {sum_id} AS run_id, pid, name, rss_bytes, iif(is_known, peak, NULL) AS peak_rss_bytes,
       seen AS seen_peak_rss_bytes, end_ns
FROM (SELECT *, min(peak_rss_bytes NOT NULL) OVER same AS is_known, max(peak_rss_bytes) OVER same AS peak,
             max(seen_peak_rss_bytes) OVER same AS seen, max(run_id) OVER same AS latest
      FROM ({parts})
      WINDOW same AS (PARTITION BY pid))
WHERE run_id = latest

-- name: processes_of_runs
SELECT * FROM main.rss_processes WHERE run_id IN ({runs})

-- The kernel's mark is no window's own, so a peak is known only if the mark was reached in the window.
-- name: processes_of_window
SELECT run_id, pid, name,
       (SELECT rss_bytes FROM main.rss_readings
        WHERE run_id = w.run_id AND pid = w.pid AND start_ns < w.until_ns
        ORDER BY start_ns DESC) AS rss_bytes,
       iif(max(most_rss_bytes) = peak_rss_bytes, peak_rss_bytes, NULL) AS peak_rss_bytes,
       max(most_rss_bytes) AS seen_peak_rss_bytes,
       iif(end_ns <= until_ns, end_ns + offset_ns, NULL) AS end_ns
FROM window_readings AS w
GROUP BY run_id, pid

-- Of each process that lived in the window: the reading that held as the window began, and those within it.
-- name: list_readings
CREATE TEMP VIEW window_readings AS
SELECT p.run_id, p.pid, p.name, p.peak_rss_bytes, p.end_ns, s.until_ns, s.offset_ns,
       max(r.start_ns, s.since_ns) + s.offset_ns AS start_ns, r.rss_bytes,
       iif(r.start_ns < s.since_ns, r.rss_bytes, r.most_rss_bytes) AS most_rss_bytes,
       s.since_ns = 0 AND s.until_ns >= (SELECT duration_ns FROM main.run_records WHERE id = s.run) AS is_whole_run
FROM cut_spans AS s
CROSS JOIN main.rss_processes AS p ON p.run_id = s.run
CROSS JOIN main.rss_readings AS r
    ON r.run_id = p.run_id AND r.pid = p.pid AND r.start_ns < s.until_ns
   AND r.start_ns >= coalesce((SELECT max(start_ns) FROM main.rss_readings
                               WHERE run_id = p.run_id AND pid = p.pid AND start_ns <= s.since_ns
                                 AND coalesce(p.end_ns > s.since_ns, 1)),
                              s.since_ns);

DROP TABLE temp.rss_readings;
CREATE TEMP VIEW rss_readings AS
SELECT {sum_id} AS run_id, pid, start_ns, rss_bytes, most_rss_bytes FROM window_readings

-- A run that lies wholly in the window has its peak stored, so its readings are not needed.
-- name: set_peak
UPDATE temp.run_records
SET seen_peak_rss_bytes = (
    SELECT max(bytes)
    FROM (SELECT seen_peak_rss_bytes AS bytes
          FROM cut_spans AS s CROSS JOIN main.run_records ON id = s.run
          WHERE s.since_ns = 0 AND s.until_ns >= duration_ns
          UNION ALL
          SELECT most_rss_bytes FROM window_readings WHERE NOT is_whole_run));

UPDATE temp.run_records SET lacks_rss_peak = 1 WHERE seen_peak_rss_bytes IS NOT peak_rss_bytes
