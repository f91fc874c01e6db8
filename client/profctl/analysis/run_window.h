/* Run window: makes a time window of some runs into the one run of a connection, and says what it really covers.
 * Runs are ids, of int64_t, in rising order. */
#pragma once

#include "client/profctl/analysis/window.h"
#include "schema/store/database.h"

Window run_window_extent(Database *database, const GArray *runs); /* from the first start to the last end so far */
GArray *run_window_keep(Database *database, const GArray *runs, Window window); /* those that reach into it */
int64_t run_window_latest(Database *database, Window window); /* of all runs that reach into it, or 0 */
/* Remarks on the runs that reach into it and are not among these. */
void run_window_tell_others(Database *database, const GArray *runs, Window window);

/* Leaves RUN_SUM, as sum_window() does, with a label that names the runs and the local times. */
bool run_window_open(Database *database, const GArray *runs, Window window, GError **error);

typedef struct {
    bool is_open;
    Window covered;
    int64_t recorded_ns; /* in which some run went on; 0 if the window is empty */
} RunWindow;

RunWindow run_window_of(Database *database);
GArray *run_window_runs(Database *database); /* all that it was opened with, also those outside it */
/* Appends each after "; ": what is missing between the runs, or for the size cap, and how the window was rounded. */
void run_window_add_caveats(Database *database, GString *remarks);
