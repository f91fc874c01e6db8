-- A window and an import have the metrics alone.
-- name: has_heap
SELECT 1 FROM process_heap WHERE run_id = :run
UNION ALL
SELECT 1 FROM metrics WHERE run_id = :run AND metric IN ('allocations', 'allocated_bytes', 'live_bytes')

-- name: has_several_heaps
SELECT count(*) > 1 FROM main.process_heap WHERE run_id = :run

-- The processes' peaks come at different times, so they do not add up.
-- name: exact_heap
SELECT count(*), sum(allocations), sum(allocated_bytes), max(peak_bytes), sum(live_bytes), sum(live_allocations),
       sum(mapped_bytes), sum(live_mapped_bytes), (SELECT ended_at IS NULL FROM runs WHERE id = :run) AS is_running,
       max(peak_estimated)
FROM process_heap
WHERE run_id = :run
HAVING count(*)

-- A process that ended before its memory was read is known only by its threads.
-- name: rss
SELECT {rss_peak}, seen_peak_rss_bytes,
       (SELECT count(DISTINCT pid) > 1
        FROM (SELECT pid FROM process_rss WHERE run_id = :run
              UNION ALL SELECT pid FROM thread_stats WHERE run_id = :run)) AS has_several,
       (SELECT sum(rss_bytes) FROM process_rss WHERE run_id = :run AND end_ns IS NULL) AS living_rss,
       ended_at IS NULL AS is_running
FROM runs
WHERE id = :run AND seen_peak_rss_bytes
