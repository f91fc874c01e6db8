-- An id or a uuid goes before a label that reads the same. Without a name, it is the latest run.
-- name: find_run
SELECT id FROM runs
WHERE :name IS NULL OR :name IN (CAST(id AS TEXT), uuid, label)
ORDER BY :name IN (CAST(id AS TEXT), uuid) DESC, id DESC
LIMIT 1

-- name: run_by_id_or_uuid
SELECT id FROM runs WHERE :name IN (CAST(id AS TEXT), uuid)

-- name: runs_by_label
SELECT id FROM runs WHERE :name IS NULL OR label = :name ORDER BY id DESC LIMIT iif(:takes_all, -1, 1)

-- name: runs_in_range
SELECT id FROM runs WHERE id BETWEEN :first AND :last

-- The host counts as a tag. A value may be a pattern, or itself hold a pattern's signs.
-- name: has_tag
SELECT value = :value OR value GLOB :value
FROM (SELECT value FROM run_tags WHERE run_id = :run AND name = :name
      UNION ALL
      SELECT host FROM runs WHERE id = :run AND :name = 'host')

-- name: distinct_ids
SELECT DISTINCT value FROM json_each('[' || :runs || ']') ORDER BY value

-- name: is_watched
SELECT is_watched FROM run_records WHERE id = :run

-- The runs that share the label of this one. Those of a watch and those of `profctl record` stay apart.
-- name: runs_alike
SELECT r.id
FROM run_records AS r, run_records AS one
WHERE one.id = :run
  AND (r.id = :run OR (r.label = one.label AND r.is_watched = one.is_watched AND r.imported_from IS NULL))
ORDER BY r.id

-- name: label_of_watch
SELECT label FROM run_records WHERE id = :run AND is_watched AND label = coalesce(:name, label)

-- name: label_of_sum
SELECT label FROM runs

-- name: is_imported
SELECT imported_from IS NOT NULL FROM runs WHERE id = :run
