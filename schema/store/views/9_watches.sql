CREATE VIEW watches AS  -- One row per watch, as the daemon last saw it.
SELECT name,               -- the label of its runs; those of 'all' have each service's own name
       kind,               -- 'name', 'pid', 'unit', 'cgroup' or 'all'
       target,
       processes,          -- that are being sampled
       threads,
       daemon_cpu_share,   -- its part of profd's CPU time lately, where 1 is a whole core; NULL at first
       refused_processes,  -- that match, but cannot be sampled
       problem,            -- why not, with the remedy
       is_in_settings,
       host,
       strftime('%Y-%m-%dT%H:%M:%fZ', collected_at_ns / 1e9, 'unixepoch') AS collected_at
FROM watch_records;
