-- Calls get into the histogram as they return. The size cap removes all of a run's histograms.
-- name: has_not_returned
SELECT NOT EXISTS (SELECT 1 FROM function_latency WHERE function_id = :function)
       AND EXISTS (SELECT 1 FROM function_latency WHERE run_id = :run)
