-- name: figures_at_moment
SELECT packed, end_ns - start_ns
FROM run_records AS r
CROSS JOIN intervals AS i ON i.id = (SELECT id FROM intervals WHERE run_id = r.id AND start_ns <= :since - r.started_at_ns
                                     ORDER BY start_ns DESC LIMIT 1)
JOIN interval_figures ON interval_id = i.id
WHERE {runs_in_time} AND end_ns > :since - r.started_at_ns

-- name: name_of_key
SELECT name FROM functions WHERE id = iif(:key % 2, (SELECT host_id FROM stacks WHERE id = :key / 2), :key / 2)

-- name: run_option
SELECT iif(min(is_watched) AND count(DISTINCT label) = 1, label, group_concat(id)) FROM run_records AS r
WHERE {runs_in_time} HAVING count(*)
