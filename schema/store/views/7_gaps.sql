CREATE VIEW gaps AS  -- One row for each thing that is missing from a run.
SELECT run_id,
       missing,   -- 'calls', 'times', 'samples' or 'allocations'
       cause,     -- a sentence, with the remedy if there is one
       start_ns,
       end_ns     -- NULL if it concerns some processes and not a stretch of time
FROM run_gaps;
