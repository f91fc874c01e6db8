/* Overhead: what the hooks or probes cost a run. */
#pragma once

#include "schema/store/database.h"

/* Their time as a fraction of the time that the run spent on the cores, so that idle threads do not hide
 * it. Half means that the program ran twice as long. */
double overhead_share(Database *database, int64_t run);
