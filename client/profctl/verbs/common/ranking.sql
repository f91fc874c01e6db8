-- name: chosen
(SELECT * FROM {rows} WHERE {functions} AND ({is_sure}))

-- A row such as [not sampled] is no chance sample.
-- name: is_sure
calls NOTNULL OR {self} >= {least} OR {self} > 0 AND {name} GLOB '[[]*'

-- The rows are chosen first, so that a stack's text is built only for those.
-- name: ranked
SELECT * FROM {source} WHERE {id} IN (SELECT {id} FROM {source} ORDER BY {key} DESC, {ties} LIMIT :limit)
ORDER BY {key} DESC, {ties}

-- name: ranked_modules
SELECT * FROM {source} ORDER BY {key} DESC, module LIMIT :limit

-- name: for_table
{total_is_estimated} AS is_total_estimated, {self_is_estimated} AS is_self_estimated, {blocked} AS shown_blocked_ns

-- name: module_title
coalesce(module, '[unknown]') AS title
