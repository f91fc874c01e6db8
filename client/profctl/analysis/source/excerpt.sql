-- name: lines_and_calls
-- A metric's amounts by source line: those of the line itself, and those of the functions that it calls.
SELECT run_id, file, line, 0 AS is_call, self_amount AS amount, self_error AS error FROM {lines}
UNION ALL
SELECT run_id, file, line, 1, total_amount, total_error FROM {edges} WHERE line AND total_amount

-- name: amounts_by_line
-- The peaks of several functions on one line may be of several processes. Then the largest counts.
SELECT run_id, file, line,
       max(iif(is_call, NULL, amount)) AS self_amount, max(iif(is_call, NULL, error)) AS self_error,
       max(iif(is_call, amount, NULL)) AS callee_amount, max(iif(is_call, error, NULL)) AS callee_error
FROM (SELECT run_id, file, line, is_call, iif({adds_up}, sum(amount), max(amount)) AS amount,
             iif({adds_up}, CAST(round(sqrt(total(1.0 * error * error))) AS INTEGER), error) AS error
      FROM {rows} WHERE file = ?2 GROUP BY line, is_call)
GROUP BY line
