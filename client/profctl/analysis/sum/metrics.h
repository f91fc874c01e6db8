/* Metrics in sums and windows, beyond the rules of columns.c. `runs` is a list of ids with commas between. */
#pragma once

#include "schema/store/database.h"

/* SQL for whether a row of run_metrics goes by the name ?2. An event also goes by the one that it was recorded with. */
#define METRIC_IS_NAMED "(name = replace(?2, '-', '_') COLLATE NOCASE OR ?2 COLLATE NOCASE IN (name, event))"

/* Saves time in a window that is opened later: it gets only the metric of that name, or for NULL none. If no metric has
 * that name, it gets all, so that an error can list them. */
void metrics_cut_only(Database *database, const char *name);
void metrics_cut_without_stacks(Database *database); /* likewise: its metrics get no rows for stacks */
/* Makes the cut_ tables of metrics, for the runs and intervals of cut_spans. A sum has what was added in the window. A
 * level has its value at the window's end, and its growth as a part of its own. A peak is left out. */
void metrics_cut(Database *database);

/* Once the tables are summed: drops a metric whose units differ, and says what only some of the runs have. */
void metrics_settle_sum(Database *database, const char *source, const char *runs);
