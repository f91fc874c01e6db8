-- A leak's stack is of the stored run, and a window's tree may lack it. The innermost function comes first.
-- name: names_of_stack
WITH RECURSIVE path(id, depth) AS (
    SELECT :stack, 0
    UNION ALL
    SELECT parent_id, depth + 1 FROM path JOIN main.stacks USING (id) WHERE parent_id AND parent_id < id)
SELECT coalesce(name, '[truncated]')
FROM path JOIN main.stacks AS s USING (id) LEFT JOIN main.functions AS f ON f.id = function_id
ORDER BY depth

-- name: function_of_stack
SELECT function_id FROM main.stacks WHERE id = :stack

-- name: function_in_window
SELECT new FROM same_functions WHERE old = :function

-- name: only_line
SELECT file, line FROM main.line_metrics
WHERE run_id = :run AND metric = :metric AND function_id = (SELECT function_id FROM main.stacks WHERE id = :stack)
GROUP BY function_id HAVING count(*) = 1

-- name: left_by_ended_processes
SELECT sum({metric}) FROM main.process_heap
WHERE run_id = :run AND pid NOT IN (
    SELECT pid FROM main.process_rss
    WHERE run_id = :run AND rss_bytes
      AND (end_ns IS NULL OR end_ns + :last_moments_ns > (SELECT duration_ns FROM main.run_records WHERE id = :run)))

-- name: end_of_run
SELECT started_at_ns + duration_ns FROM main.run_records WHERE id = :run AND has_ended
