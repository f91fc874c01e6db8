-- name: add_call_site
INSERT INTO call_sites (run_id, function_id, address, file, line, col, callee, entered, returned)
VALUES (:run, :function, :address, :file, :line, :column, :callee, :calls, NULL)
ON CONFLICT DO UPDATE SET entered = entered + excluded.entered
