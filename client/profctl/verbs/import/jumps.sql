-- name: add_jump
INSERT INTO jumps (run_id, function_id, from_address, to_address, kind, is_taken, file, line, col, to_file, to_line, count)
VALUES (:run, :function, :from, :to, :kind, :is_taken, :file, :line, NULL, :to_file, :to_line, :count)
