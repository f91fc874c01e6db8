/* The metrics of a window of time, worked out from the changes that its intervals hold. */
#pragma once

#include "schema/store/database.h"

/* Saves time in a window that is opened later: it gets only the metric of that name, or for NULL none. If no metric has
 * that name, it gets all, so that an error can list them. */
void metrics_cut_only(Database *database, const char *name);
void metrics_cut_without_stacks(Database *database); /* likewise: its metrics get no rows for stacks */
/* Makes the cut_ tables of metrics, for the runs and intervals of cut_spans. A sum has what was added in the window. A
 * level has its value at the window's end, and its growth as a part of its own. A peak is left out. */
void metrics_cut(Database *database);
