-- name: processes
-- A process that called exec has a row of the heap for each of its programs.
(SELECT :run AS run_id, pid, coalesce(max(command), max(name)) AS command, max(rss_bytes) AS rss_bytes,
        max(peak_rss_bytes) AS peak_rss_bytes, max(seen_peak_rss_bytes) AS seen_peak_rss_bytes, max(end_ns) AS end_ns,
        sum(allocations) AS allocations, sum(allocated_bytes) AS allocated_bytes, max(peak_bytes) AS peak_bytes,
        sum(live_bytes) AS live_bytes, sum(live_mapped_bytes) AS live_mapped_bytes, max(peak_estimated) AS peak_estimated
 FROM (SELECT pid, name, NULL AS command, rss_bytes, peak_rss_bytes, seen_peak_rss_bytes, end_ns, NULL AS allocations,
              NULL AS allocated_bytes, NULL AS peak_bytes, NULL AS live_bytes, NULL AS live_mapped_bytes,
              NULL AS peak_estimated
       FROM process_rss WHERE run_id = :run
       UNION ALL SELECT pid, NULL, command, NULL, NULL, NULL, NULL, allocations, allocated_bytes, peak_bytes, live_bytes,
                        live_mapped_bytes, peak_estimated
       FROM process_heap WHERE run_id = :run)
 GROUP BY pid)
