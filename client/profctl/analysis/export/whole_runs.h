/* Whole runs: a database file that has the chosen runs alone. */
#pragma once

#include "client/profctl/analysis/run_choice.h"

/* Begins a transaction, and lists the runs' ids as run_choice_list() does, but fails if there is none. */
GArray *whole_runs_choose(Database *database, const RunChoice *choice, GError **error);
GBytes *whole_runs_copy(Database *database, const GArray *runs, GError **error);
