-- name: row
SELECT :start AS start, :start_ns AS start_ns, :end_ns AS end_ns, :recorded_ns AS recorded_ns, :cpu_ns AS cpu_ns,
       :preempted_ns AS preempted_ns, :missing_ns AS missing_ns, :missing AS missing, :unusual AS unusual,
       :usual_ns AS usual_ns, :function AS function, :command AS command, nullif(:rss_bytes, 0) AS rss_bytes
