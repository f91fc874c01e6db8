CREATE VIEW process_heap AS  -- One row per process whose allocations were recorded; exec begins a new one.
SELECT run_id, pid, command,
       allocations, frees,  -- a realloc is one of each
       allocated_bytes,     -- all sizes are those that the program asked for
       peak_bytes,
       live_bytes,          -- now, or when the process ended
       allocations - frees AS live_allocations,
       mapped_bytes, live_mapped_bytes,  -- anonymous mmap, but for the allocator's own; in no other column
       short_lived_allocations,          -- freed by their thread before its next allocation
       sample_bytes,   -- stacks were taken once in so many bytes; 0 if for every allocation
       peak_estimated  -- 1 if each of several threads may put the peak off by twice sample_bytes. The rest is exact.
FROM heap_totals;

CREATE VIEW heap_sizes AS  -- One row per function that called the allocator, and range of sizes.
SELECT s.run_id, f.id AS function_id, coalesce(f.name, '[truncated]') AS function,
       min(s.high_bytes, s.high_bytes / 2 + 1) AS low_bytes,
       s.high_bytes,  -- 0 or a power of two; the range includes both ends
       s.allocations, s.allocated_bytes,
       s.estimated
FROM heap_size_classes AS s LEFT JOIN functions AS f ON f.id = s.function_id;
