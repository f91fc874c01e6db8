-- name: finding
SELECT :run_id AS run_id, :kind AS kind, :function AS function, :state AS state, :manner AS manner, :place AS place,
       :lock AS lock, :holder_function AS holder_function, :holder_state AS holder_state, :typical_ns AS typical_ns,
       :slow_calls AS slow_calls, :kept_calls AS kept_calls, :waits AS waits, :wait_ns AS wait_ns, :call_id AS call_id,
       :extra_ns AS extra_ns, :path AS path, :headline AS headline, nullif(:details, '') AS details,
       :before_ns_per_s AS before_ns_per_s, :ns_per_s AS ns_per_s, :live_bytes AS live_bytes,
       :bytes_per_s AS bytes_per_s, :excess_ns AS excess_ns
