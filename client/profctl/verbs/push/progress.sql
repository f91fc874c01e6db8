-- What rises whenever the run `r`, of run_records, changes while its duration does not. It is never 0.
-- name: progress
(1 + r.has_ended + (r.exit_status IS NOT NULL) + r.samples
   + (SELECT incomplete FROM runs WHERE id = r.id)
   + (SELECT CAST(min(total(amount), 4e18) AS INTEGER) FROM run_metrics WHERE run_id = r.id AND rule = 'sum')
   + (SELECT CAST(min(total(calls), 4e18) AS INTEGER) FROM functions WHERE run_id = r.id))
