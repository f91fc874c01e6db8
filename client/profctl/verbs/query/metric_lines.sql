-- name: chosen
-- What a function has at no line gets a row, unless its rows are peaks of several processes, which do not add up.
(SELECT * {title} FROM (
    SELECT *, NULL AS note FROM {lines}
    UNION ALL
    SELECT f.run_id, NULL, NULL, f.function, f.self_amount - coalesce(l.amount, 0), f.unit, function_id,
           CAST(round(sqrt(abs(1.0 * f.self_error * f.self_error - coalesce(l.variance, 0)))) AS INTEGER), '[no line]'
    FROM {functions} AS f
    LEFT JOIN (SELECT function_id, sum(self_amount) AS amount, total(1.0 * self_error * self_error) AS variance
               FROM {lines} GROUP BY 1) AS l USING (function_id)
    WHERE {adds_up} AND f.self_amount != coalesce(l.amount, 0))
 WHERE {named} AND {filtered})

-- name: title_column
, coalesce(file, note) AS title

-- name: rows
SELECT * FROM {source} ORDER BY {rank} file IS NULL, file, line, function LIMIT :limit
