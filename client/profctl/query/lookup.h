/* Lookup: turns the FUNCTION that a user wrote into the functions of a run.
 * It may be a whole name, a C++ name without its namespace, template arguments or parameters, or FILE:FUNCTION. */
#pragma once

#include "schema/store/database.h"

/* The function ids, as int64_t, the one with the most time first. Overloads and static functions of one name give
 * several. NULL with an error that lists the near matches if there is none. The caller owns the array. */
GArray *lookup_function(Database *database, int64_t run, const char *text, GError **error);

/* The ids of the functions that match a glob, with their names written in any of those ways. It may be empty. */
GArray *lookup_pattern(Database *database, int64_t run, const char *pattern);

/* "3,17", for `function_id IN (...)`. */
char *lookup_id_list(const GArray *ids);
