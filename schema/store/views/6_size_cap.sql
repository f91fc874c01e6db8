CREATE VIEW size_cap_log AS  -- One row per run that the size cap has lately cut or deleted, oldest first.
SELECT run AS run_id,
       iif(is_deleted, 'run', 'detail') AS removed,  -- the whole run, or what is kept beside its totals
       strftime('%Y-%m-%dT%H:%M:%fZ', removed_at_ns / 1e9, 'unixepoch') AS removed_at
FROM removals ORDER BY removed_at_ns, run;
