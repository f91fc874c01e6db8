-- The command's own main thread outlasts those of its children.
-- name: main_thread
SELECT id FROM threads WHERE run_id = :run AND tid = pid AND pid ORDER BY total_ns DESC, id LIMIT 1

-- name: other_threads
SELECT total(total_ns), max(total_ns - wait_total_ns + coalesce(preempted_total_ns, 0))
FROM threads WHERE run_id = :run AND id != :thread

-- name: stacks_of_thread
SELECT stack_id, self_ns FROM thread_stacks WHERE run_id = :run AND thread_id = :thread AND self_ns > 0
