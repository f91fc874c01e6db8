/* Lookup: turns the FUNCTION that a user wrote into the functions of a run.
 * schema/common/pattern.h says how it may be written. */
#pragma once

#include "schema/store/database.h"

/* A table of run_id, function_id, function, file, module and weight: those of function_stats, and those that have only
 * a metric or block counts. */
const char *lookup_known_functions(void);

/* The function ids, as int64_t, the one with the most time first. Overloads and static functions of one name give
 * several. NULL with an error that lists the near matches if there is none. The caller owns the array. */
GArray *lookup_function(Database *database, int64_t run, const char *text, GError **error);

/* The ids of the functions that match a glob, with their names written in any of those ways. It may be empty. */
GArray *lookup_pattern(Database *database, int64_t run, const char *pattern);

/* For each function that has a namesake, maps its id to the module or file that picks it as PLACE:FUNCTION.
 * The caller owns the table. */
GHashTable *lookup_places(Database *database, int64_t run);

/* Gives SQL is_named(PATTERN, function, module), for names that have no row in `functions`. */
void lookup_add_sql_function(Database *database);

/* "3,17", for `function_id IN (...)`. */
char *lookup_id_list(const GArray *ids);
