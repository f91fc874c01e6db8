-- The even sample comes first. With --keep-all the lots are equal, and scrambled ids choose it. That option also
-- keeps calls that waited without their waits, which cannot be explained.
-- name: kept_calls
SELECT id, draw <= :even_sample FROM (
    SELECT id, row_number() OVER (ORDER BY lot, abridged, id * 40503 % 65521) AS draw,
           row_number() OVER (PARTITION BY state ORDER BY duration_ns DESC) AS place
    FROM kept_calls WHERE run_id = :run AND function_id = :function
      AND NOT (abridged AND waits IS NULL AND coalesce(state, 'running') != 'running'))
WHERE draw <= :even_sample OR place <= :slowest
ORDER BY draw
