-- name: row
SELECT :start AS start, :start_ns AS start_ns, :end_ns AS end_ns, :rss_bytes AS rss_bytes,
       :most_rss_bytes AS most_rss_bytes, :live_bytes AS live_bytes, :allocations AS allocations,
       :allocated_bytes AS allocated_bytes, :estimated AS estimated {for_table}

-- name: for_table
, :length AS length, :bar AS bar
