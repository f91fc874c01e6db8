-- name: make_table
CREATE TEMP TABLE changes (
    function, module, file, a, b, change, change_percent, noise, a_calls, b_calls, a_per_call_ns, b_per_call_ns,
    per_call_change_percent, a_estimated, b_estimated, verdict, significant, failed, change_text, share_text,
    each_text, function_prefix)

-- name: insert
INSERT INTO changes (
    function, module, file, a, b, change, change_percent, noise, a_calls, b_calls, a_per_call_ns, b_per_call_ns,
    per_call_change_percent, a_estimated, b_estimated, verdict, significant, failed, change_text, share_text,
    each_text, function_prefix)
VALUES (
    :function, :module, :file, :a, :b, :change, :change_percent, :noise, :a_calls, :b_calls, :a_per_call_ns,
    :b_per_call_ns, :per_call_change_percent, :a_estimated, :b_estimated, :verdict, :significant, :failed,
    :change_text, :share_text, :each_text, :function_prefix)

-- name: drop_table
DROP TABLE temp.changes

-- name: for_people
SELECT * FROM changes ORDER BY rowid

-- name: of_calls
SELECT function, module, file, a_calls, b_calls, change AS change_calls, change_percent, noise AS noise_calls,
       verdict, significant, failed
FROM changes ORDER BY rowid

-- name: of_metric
SELECT function, module, file, a AS a_amount, b AS b_amount, change AS change_amount, change_percent,
       noise AS noise_amount, :unit AS unit, a_estimated, b_estimated, verdict, significant, failed
FROM changes ORDER BY rowid

-- name: of_imported_unit
SELECT function, module, file, a AS a_amount, b AS b_amount, change AS change_amount, change_percent,
       noise AS noise_amount, :unit AS unit, a_calls, b_calls, verdict, significant, failed
FROM changes ORDER BY rowid

-- name: of_time
SELECT function, module, file, a AS a_ns, b AS b_ns, change AS change_ns, change_percent, noise AS noise_ns,
       a_calls, b_calls, a_per_call_ns, b_per_call_ns, per_call_change_percent, a_estimated, b_estimated,
       verdict, significant, failed
FROM changes ORDER BY rowid
