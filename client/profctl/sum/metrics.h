/* Metrics in sums and windows, beyond the rules of columns.c. `runs` is a list of ids with commas between. */
#pragma once

#include "schema/store/database.h"

/* Makes the cut_ tables of metrics, for the runs and intervals of cut_spans. A sum has what was added in the window. A
 * level has its value at the window's end, and its growth as a part of its own. A peak is left out. */
void metrics_cut(Database *database);

/* Once the tables are summed: drops a metric whose units differ, and says what only some of the runs have. */
void metrics_settle_sum(Database *database, const char *source, const char *runs);
