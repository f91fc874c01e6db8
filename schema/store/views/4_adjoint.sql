CREATE VIEW checkpoint_stats AS  -- One row per checkpointed call site of an adjoint program.
SELECT run_id, callee, nullif(file, '') AS file, nullif(line, 0) AS line, occurrences,
       forward_ns, backward_ns, snapshot_ns, recompute_ns, tape_bytes, snapshot_bytes, peak_bytes,
       saved_ns, extra_peak_bytes  -- by not checkpointing it
FROM adjoint_sites;
