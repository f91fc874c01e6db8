CREATE VIEW checkpoint_stats AS  -- One row per checkpointed call site of an adjoint program.
SELECT run_id, callee, nullif(file, '') AS file, nullif(line, 0) AS line, occurrences,
       forward_ns, backward_ns,  -- the sweeps of the callee's adjoint, with the checkpoints inside them
       snapshot_ns, recompute_ns,  -- writing and reading snapshots; the callee's plain runs
       iif(wrap_doubts, NULL, tape_bytes) AS tape_bytes,  -- summed over the occurrences
       iif(wrap_doubts, NULL, snapshot_bytes) AS snapshot_bytes,  -- likewise
       iif(wrap_doubts, NULL, peak_bytes) AS peak_bytes,  -- the highest that the stack was during the callee's adjoint
       iif(lost_track OR wrap_doubts, NULL, run_peak_bytes) AS run_peak_bytes,  -- and at any time, in the threads that came here
       iif(lost_track, NULL, saved_ns) AS saved_ns,  -- by not checkpointing it
       iif(lost_track OR wrap_doubts, NULL, predicted_peak_bytes - run_peak_bytes)
           AS extra_peak_bytes,  -- likewise; may be negative
       lost_track,  -- 1 if events were missed or out of order, so that the sums may be too low
       wrap_doubts > 0 AS may_have_wrapped  -- 1 if bytes are NULL because Tapenade's 32-bit size may have passed 4 GiB
FROM adjoint_sites;
