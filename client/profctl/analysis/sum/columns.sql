-- The ways in which a {column} of the rows `t` becomes one value. The first three give NULL if any row has NULL.

-- name: sum
iif(count({column}) = count(*), sum({column}), NULL)

-- name: most
iif(count({column}) = count(*), max({column}), NULL)

-- name: shared
iif(count({column}) = count(*) AND min({column}) = max({column}), min({column}), NULL)

-- name: most_known
max({column})

-- name: least_known
min({column})

-- name: nothing
NULL

-- name: sum_without_signs
sum(abs({column}))

-- With DISTINCT, group_concat() can only put commas between, so the texts' own commas are hidden from it.
-- name: joined
replace(replace(group_concat(DISTINCT replace(nullif({column}, ''), ',', char(1))), ',', '; '), char(1), ',')

-- No calls where there are samples means that they were not counted.
-- name: calls
iif(max(t.sampled AND {column} = 0), 0, iif(count({column}) = count(*), sum({column}), NULL))

-- A run may have a row for a function that did nothing in it.
-- name: longest_call
iif(max({column} IS NULL AND (t.calls > 0 OR t.total_ns > 0)), NULL, max({column}))

-- name: incomplete
max({column} OR EXISTS (SELECT 1 FROM main.processes WHERE state = 'lost' AND run_id = t.id))

-- name: lacks_rss_peak
max({column} OR t.peak_rss_bytes IS NULL)

-- A metric says itself how it adds up.
-- name: amount
iif((SELECT rule = 'peak' FROM main.run_metrics WHERE id = {metric_id}), max({column}), sum({column}))

-- The largest peak brings its own variance along: both are put in one text, which sorts by the {amount}.
-- name: variance
iif((SELECT rule = 'peak' FROM main.run_metrics WHERE id = {metric_id}),
    substr(max(printf('%020d%!.17g', {amount}, {column})), 21) + 0.0,
    total({column}))

-- name: all_lines
-- For texts that begin and end with a newline, so that the commas between them do no harm.
group_concat(DISTINCT {column})
