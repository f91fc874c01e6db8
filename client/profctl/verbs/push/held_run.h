/* Held run: a copy of one run in temporary tables, so that no transaction lasts while the network is waited for.
 * Its earlier totals are found backwards, by taking deltas away, which needs none that the size cap has removed.
 * Times count from the run's start. */
#pragma once

#include "schema/store/database.h"

void held_run_prepare(Database *database); /* once for a connection, which may be one that only reads */
/* Replaces the copy. It can go back to times after `after_ns`, which are about `spacing_ns` apart. */
void held_run_take(Database *database, int64_t run, int64_t after_ns, int64_t spacing_ns);
bool held_run_exists(Database *database); /* false if the run was deleted before it was taken */
int64_t held_run_duration(Database *database);
int64_t held_run_time_before(Database *database, int64_t at_ns); /* that it can go back to, or 0 */
void held_run_go_back(Database *database, int64_t from_ns, int64_t to_ns);
