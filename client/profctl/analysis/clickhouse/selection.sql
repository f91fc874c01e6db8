-- Statements whose names begin with server_ are ClickHouse's, and NAME_columns makes the table for an answer here.

-- The database is never committed, so it needs no disk until it is large.
-- name: begin
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -64000;
BEGIN

-- The two snapshots of each run between which the window lies. {first} and {last} are server_nearest for its two ends.
-- name: server_spans
SELECT run, {first} AS first_ns, {last} AS last_ns, argMax(has_ended, at_ns * 2 + has_ended)
FROM profd_snapshots
GROUP BY run
HAVING min(started_at_ns) < {until} AND max(started_at_ns + at_ns) > {since}

-- The snapshot that is nearest to a Unix {time}, or -1 if the run's start is nearer. So an interval lies on the side
-- where its middle is.
-- name: server_nearest
if(min(abs(started_at_ns + at_ns - {time})) <= abs(min(started_at_ns) - {time}) AND min(started_at_ns) < {time},
   argMin(at_ns, abs(started_at_ns + at_ns - {time})),
   -1)

-- name: spans_columns
run PRIMARY KEY, first_ns INT, last_ns INT, has_ended INT

-- name: drop_empty_spans
DELETE FROM spans WHERE first_ns >= last_ns

-- name: snapshot_times
SELECT run, last_ns FROM spans UNION ALL SELECT run, first_ns FROM spans WHERE first_ns >= 0

-- The piece {as_recorded}: what a run's record takes unchanged from its later snapshot.
-- name: as_recorded
host, label, command, exit_status, is_timed, was_paused, incomplete, uncounted_calls, dropped_events,
sample_event, sample_rate_hz, sampling_note, lost_samples, cut_samples

-- `times` is sent along. Of several snapshots at one time, the one that got furthest holds.
-- {gaps} is that column, or an empty text for a table that lacks it.
-- name: server_snapshots
SELECT run, at_ns, toUInt32(minute), arrayStringConcat(tags, ','), {gaps},
       edition, function_rows, stack_rows, has_calls, filter_rules, started_at_ns,
       overhead_ns, samples, on_cpu_ns, sampled_cpu_ns, {as_recorded}
FROM profd_snapshots
WHERE (run, at_ns) IN times
ORDER BY progress DESC, edition
LIMIT 1 BY run, at_ns

-- name: snapshots_columns
run, at_ns INT, minute INT, tags, gaps,
edition, function_rows, stack_rows, has_calls, filter_rules, started_at_ns,
overhead_ns, samples, on_cpu_ns, sampled_cpu_ns, {as_recorded},
PRIMARY KEY (run, at_ns)

-- name: has_all_snapshots
SELECT (SELECT count(*) FROM snapshots) = count(*) + total(first_ns >= 0) FROM spans

-- What grows is the later snapshot's less the earlier one's, and is known only if both know it.
-- name: add_records
CREATE TEMP TABLE bounds AS
SELECT dense_rank() OVER (ORDER BY CAST(started_at_ns AS INTEGER), run) AS id, iif(at_ns = last_ns, 1, -1) AS sign, *
FROM spans JOIN snapshots USING (run);
CREATE INDEX temp.bounds_by_id ON bounds (id);
CREATE INDEX temp.bounds_by_run ON bounds (run);

INSERT INTO run_records (id, started_at_ns, duration_ns, has_ended, overhead_ns, samples, on_cpu_ns, sampled_cpu_ns,
                         {as_recorded})
SELECT id, started_at_ns + max(first_ns, 0), last_ns - max(first_ns, 0), has_ended,
       (SELECT iif(count(overhead_ns) = count(*), sum(sign * overhead_ns), NULL) FROM bounds WHERE id = b.id),
       (SELECT iif(count(samples) = count(*), sum(sign * samples), NULL) FROM bounds WHERE id = b.id),
       (SELECT iif(count(on_cpu_ns) = count(*), sum(sign * on_cpu_ns), NULL) FROM bounds WHERE id = b.id),
       (SELECT iif(count(sampled_cpu_ns) = count(*), sum(sign * sampled_cpu_ns), NULL) FROM bounds WHERE id = b.id),
       {as_recorded}
FROM bounds AS b
WHERE sign = 1;

-- An earlier snapshot's overhead may be an estimate.
UPDATE run_records SET overhead_ns = 0 WHERE overhead_ns < 0;

INSERT INTO rules (run_id, position, action, pattern, matched)
SELECT b.id, key, json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
FROM bounds AS b, json_each(b.filter_rules)
WHERE sign = 1;

INSERT INTO run_gaps (run_id, missing, cause, start_ns, end_ns)
SELECT b.id, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
       json_extract(value, '$[2]') AS since, json_extract(value, '$[3]') AS until
FROM bounds AS b, json_each(nullif(b.gaps, ''))
WHERE sign = 1 AND (until IS NULL OR (until > first_ns AND since < last_ns))

-- name: uuids_and_tags
SELECT id, run, tags FROM bounds WHERE sign = 1

-- name: set_uuid
UPDATE run_records SET uuid = :uuid WHERE id = :run

-- name: add_tag
INSERT OR REPLACE INTO tags (run_id, name, value) VALUES (:run, :name, :value)

-- name: create_kept
CREATE TEMP TABLE kept (id INTEGER PRIMARY KEY)

-- An id means nothing outside its file, so it names no run here. REPLACE counts a run that is named twice as found.
-- name: keep_named
INSERT OR REPLACE INTO kept (id) SELECT id FROM runs WHERE :name IN (label, uuid)

-- name: drop_unkept
DELETE FROM run_records WHERE id NOT IN kept

-- name: drop_unlisted
DELETE FROM run_records WHERE id NOT IN (SELECT value FROM json_each('[' || :runs || ']'))

-- name: drop_unused_bounds
DELETE FROM bounds WHERE id NOT IN (SELECT id FROM run_records)

-- name: count_runs
SELECT count(*) FROM run_records

-- name: extent
SELECT min(started_at_ns), max(started_at_ns + duration_ns) FROM run_records
