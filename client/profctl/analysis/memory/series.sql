-- name: intervals
-- Each interval of the runs in the list :runs that reaches into the window. The heap's figures are NULL without a heap.
-- The live bytes at an interval's end are the latest less all that has changed since.
SELECT since, until, rss_bytes, held + growth - sum(growth) OVER (PARTITION BY run ORDER BY since DESC),
       most_rss_bytes, allocations, allocated, estimated
FROM (SELECT r.id AS run, started_at_ns + start_ns AS since, started_at_ns + end_ns AS until, rss_bytes, most_rss_bytes,
             live.amount AS held, live.estimated,
             iif(live.id, coalesce(live_change.amount, 0), NULL) AS growth,
             iif(blocks.id, coalesce(blocks_change.amount, 0), NULL) AS allocations,
             iif(bytes.id, coalesce(bytes_change.amount, 0), NULL) AS allocated
      FROM main.run_records AS r
      LEFT JOIN main.run_metrics AS live ON (live.run_id, live.name, live.part) = (r.id, 'live_bytes', 0)
      LEFT JOIN main.run_metrics AS blocks ON (blocks.run_id, blocks.name, blocks.part) = (r.id, 'allocations', 0)
      LEFT JOIN main.run_metrics AS bytes ON (bytes.run_id, bytes.name, bytes.part) = (r.id, 'allocated_bytes', 0)
      CROSS JOIN main.intervals AS i ON i.run_id = r.id
      LEFT JOIN main.interval_metrics AS live_change
          ON live_change.interval_id = i.id AND live_change.metric_id = live.id
      LEFT JOIN main.interval_metrics AS blocks_change
          ON blocks_change.interval_id = i.id AND blocks_change.metric_id = blocks.id
      LEFT JOIN main.interval_metrics AS bytes_change
          ON bytes_change.interval_id = i.id AND bytes_change.metric_id = bytes.id
      WHERE r.id IN (SELECT value FROM json_each('[' || :runs || ']'))
        AND started_at_ns < :until AND started_at_ns + end_ns > :since)
ORDER BY since
