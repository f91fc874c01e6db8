/* Lookup: turns the FUNCTION that a user wrote into the functions of a run.
 * schema/common/pattern.h says how it may be written. */
#pragma once

#include "schema/store/database.h"

/* Those of function_stats, and those that never ran but have block counts. */
#define KNOWN_FUNCTIONS                                                                                         \
    "(SELECT f.run_id, f.id AS function_id, f.name AS function, f.file, m.name AS module,"                      \
    " coalesce(f.total_ns, f.calls) AS weight FROM functions AS f LEFT JOIN modules AS m ON m.id = f.module_id" \
    " WHERE f.id IN (SELECT function_id FROM function_stats WHERE function_id = f.id)"                          \
    " OR EXISTS (SELECT 1 FROM run_metrics AS k CROSS JOIN metric_functions AS a ON a.run_id = k.run_id"        \
    "  AND metric_id = k.id AND function_id = f.id WHERE k.run_id = f.run_id)"                                  \
    " OR EXISTS (SELECT 1 FROM blocks WHERE run_id = f.run_id AND function_id = f.id))"

/* The function ids, as int64_t, the one with the most time first. Overloads and static functions of one name give
 * several. NULL with an error that lists the near matches if there is none. The caller owns the array. */
GArray *lookup_function(Database *database, int64_t run, const char *text, GError **error);

/* The ids of the functions that match a glob, with their names written in any of those ways. It may be empty. */
GArray *lookup_pattern(Database *database, int64_t run, const char *pattern);

/* "3,17", for `function_id IN (...)`. */
char *lookup_id_list(const GArray *ids);
