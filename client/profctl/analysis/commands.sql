-- name: ranked
-- A small process joins the other small ones of its program, unless a larger one has the very same command.
WITH sized AS (
    SELECT *, iif(max(cpu_ns >= {small_ns} OR cpu_ns >= {small_share} * whole_ns OR cpu_ns IS NULL AND place <= {most_untimed})
                      OVER (PARTITION BY program, command), command, NULL) AS own_row
    FROM (SELECT *, sum(cpu_ns) OVER () AS whole_ns, row_number() OVER (ORDER BY command_id) AS place
          FROM process_commands WHERE run_id = {run} AND cpu_ns IS NOT 0)),
grouped AS (
    SELECT run_id, program,
           iif(count(command) = count(*) AND min(command) = max(command), min(command), NULL) AS command,
           count(DISTINCT command) AS commands, nullif(sum(processes), 0) AS processes, sum(cpu_ns) AS cpu_ns,
           1.0 * sum(cpu_ns) / whole_ns AS cpu_share, iif(sum(processes) = 1, min(pid), NULL) AS pid
    FROM sized GROUP BY program, own_row)
SELECT *, CASE WHEN command NOTNULL THEN command
               WHEN processes IS NULL THEN program
               WHEN commands > 1 THEN program || ' [various arguments]'
               ELSE program || ' [arguments not known]' END AS title
FROM grouped

-- name: folded_threads
-- Only threads of one name are folded, and only if there are many. A row that is for several already stays as it is.
WITH sized AS (
    SELECT *, tid NOTNULL AND coalesce(cpu_total_ns, total_ns, 0) < {small_ns}
              AND coalesce(coalesce(cpu_total_ns, total_ns) <= {small_share} * sum(coalesce(cpu_total_ns, total_ns)) OVER (),
                           calls <= {small_share} * sum(calls) OVER ()) AS is_small
    FROM {threads}),
keyed AS (
    SELECT *, iif({folds} AND is_small AND count(*) OVER (PARTITION BY name, is_small) > {few}, NULL, thread_id) AS own_row FROM sized)
SELECT count(*) AS threads, sum(calls) AS calls, sum(total_ns) AS total_ns, sum(cpu_total_ns) AS cpu_total_ns,
       sum(wait_total_ns) AS wait_total_ns, sum(preempted_total_ns) AS preempted_total_ns,
       sum(blocked_total_ns) AS blocked_total_ns, sum(idle_total_ns) AS idle_total_ns,
       sum(work_total_ns) AS work_total_ns, sum(total_share) AS total_share, max(estimated) AS estimated,
       iif(min(rank) = max(rank), min(rank), NULL) AS rank, iif(min(pid) = max(pid), min(pid), NULL) AS pid,
       iif(count(*) = 1, tid, NULL) AS tid,
       CASE WHEN count(*) > 1 THEN coalesce(name, '-') || ' [' || count(*) || ' threads]'
            WHEN tid IS NULL THEN '[several]'
            ELSE coalesce(name, '-') || iif(partial, ' [partial]', '') END AS title,
       iif(min(command_id) = max(command_id), (SELECT command FROM commands WHERE id = command_id), NULL) AS command
FROM keyed GROUP BY name, own_row
