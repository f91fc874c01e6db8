-- Whether a row of run_metrics goes by :name. An event also goes by the name that it was recorded with.
-- name: metric_is_named
(name = replace(:name, '-', '_') COLLATE NOCASE OR :name COLLATE NOCASE IN (name, event))
