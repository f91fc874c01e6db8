/* Differences: tells the user what only some of a sum's runs have. Call both once the tables are summed.
 * `runs` is a list of ids with commas between. */
#pragma once

#include "schema/store/database.h"

void differences_tell_of_runs(Database *database, const char *runs, guint run_count);
void differences_tell_of_metrics(Database *database, const char *runs, const char *source); /* as in sum.sql */
