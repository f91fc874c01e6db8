-- name: chosen
(SELECT * FROM {rows} WHERE {named} AND {functions})

-- name: ranked
SELECT * FROM {source} ORDER BY {key} DESC, calls DESC, caller, callee, file, line LIMIT :limit

-- name: for_table
base_name(file) || coalesce(':' || line, '') AS site,
coalesce(caller, '[no caller]') AS shown_caller, caller_id AS shown_caller_id,
{total} / calls AS mean_ns, {is_estimated} AS is_estimated

-- name: totals_of_named
SELECT function, {total}, {self}, iif({total_is_estimated}, '~', ''), iif({self_is_estimated}, '~', '')
FROM {functions} WHERE {named}
