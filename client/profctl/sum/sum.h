/* Sum: hides a database's tables and views behind temporary ones that hold one run, RUN_SUM, the sum of several.
 * The file is only read, and is still there as `main`. The tables same_run_records, same_functions and same_stacks
 * lead from each `old` id there to the `new` one. */
#pragma once

#include "schema/store/database.h"

/* `runs` are int64_t, in rising order. Remarks on what only some of them have. */
bool sum_runs(Database *database, const GArray *runs, GError **error);
