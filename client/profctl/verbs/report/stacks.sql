-- name: show_function
INSERT OR IGNORE INTO shown_functions (id) VALUES (:function)
