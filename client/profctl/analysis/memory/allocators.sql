-- name: part
SELECT {keys}, {index} AS measure, self_amount, self_error, {growth} AS growth FROM {rows}

-- {zero} is NULL for a metric that the run lacks.
-- name: column
, sum({figure} * (measure = {index})) + {zero} AS {name}

-- name: is_beneath
stack_id IN (WITH RECURSIVE beneath(id) AS (
                 SELECT id FROM stacks WHERE run_id = :run AND {is_named}
                 UNION SELECT s.id FROM beneath JOIN stacks AS s ON s.run_id = :run AND s.parent_id = beneath.id)
             SELECT id FROM beneath)

-- name: drop_table
DROP TABLE IF EXISTS temp.allocators

-- name: make_table
CREATE TEMP TABLE allocators AS
SELECT {keys} {amounts}, sum(growth) + {zero_growth} AS growth_bytes, max(self_error > 0) AS estimated {errors}
FROM ({parts}) WHERE (self_amount OR growth) AND {is_matched} AND {is_named} GROUP BY {keys}

-- The rows are chosen first, so that a stack's text is built only for those.
-- name: ranked
SELECT :run AS run_id, {text} *
FROM (SELECT * FROM temp.allocators ORDER BY {key} DESC, allocated_bytes DESC, {keys} LIMIT :limit) AS chosen
ORDER BY {key} DESC, allocated_bytes DESC, {keys}

-- name: stack_text
(SELECT stack FROM stack_texts WHERE stack_id = chosen.stack_id) AS stack,

-- name: sizes
(SELECT run_id, low_bytes, high_bytes, sum(allocations) AS allocations, sum(allocated_bytes) AS allocated_bytes,
        max(estimated) AS estimated, min(commonest) AS function
 FROM (SELECT *, first_value(function) OVER (PARTITION BY high_bytes ORDER BY allocations DESC, function) AS commonest
       FROM heap_sizes WHERE run_id = :run AND {is_matched} AND {is_named})
 GROUP BY high_bytes)

-- name: processes
-- A process that called exec has a row of the heap for each of its programs.
(SELECT :run AS run_id, pid, coalesce(max(command), max(name)) AS command, max(rss_bytes) AS rss_bytes,
        max(peak_rss_bytes) AS peak_rss_bytes, max(seen_peak_rss_bytes) AS seen_peak_rss_bytes, max(end_ns) AS end_ns,
        sum(allocations) AS allocations, sum(allocated_bytes) AS allocated_bytes, max(peak_bytes) AS peak_bytes,
        sum(live_bytes) AS live_bytes, sum(live_mapped_bytes) AS live_mapped_bytes, max(peak_estimated) AS peak_estimated
 FROM (SELECT pid, name, NULL AS command, rss_bytes, peak_rss_bytes, seen_peak_rss_bytes, end_ns, NULL AS allocations,
              NULL AS allocated_bytes, NULL AS peak_bytes, NULL AS live_bytes, NULL AS live_mapped_bytes,
              NULL AS peak_estimated
       FROM process_rss WHERE run_id = :run
       UNION ALL SELECT pid, NULL, command, NULL, NULL, NULL, NULL, allocations, allocated_bytes, peak_bytes, live_bytes,
                        live_mapped_bytes, peak_estimated
       FROM process_heap WHERE run_id = :run)
 GROUP BY pid)
