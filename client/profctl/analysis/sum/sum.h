/* Sum: hides a database's tables and views behind temporary ones that hold one run, RUN_SUM, the sum of several.
 * The file is only read, and is still there as `main`. The tables same_run_records, same_functions and same_stacks
 * lead from each `old` id there to the `new` one. */
#pragma once

#include "schema/store/database.h"

/* `runs` are int64_t, in rising order. Remarks on what only some of them have. */
bool sum_runs(Database *database, const GArray *runs, GError **error);

/* What a window really holds, since it is rounded to stored intervals. */
typedef struct {
    int64_t runs;               /* that have something in it; if 0, the window is empty and the times are 0 */
    int64_t since_ns, until_ns; /* Unix times */
    int64_t recorded_ns;        /* how much of that some run went on; rates are per this */
    int64_t longest_interval_ns;
    bool was_pruned; /* the size cap has removed intervals that were asked for */
} Covered;

/* As sum_runs(), of only what the runs did between two Unix times; INT64_MIN and INT64_MAX leave an end open. It takes
 * the intervals whose middle is in the window, or else those that the window lies in. The sum starts at
 * `covered->since_ns` and lasts until `covered->until_ns`, and has the kept calls and waits that overlap the window.
 * Its label is the runs' own, if they share one. A longest call or wait is NULL unless it is known. */
bool sum_window(Database *database, const GArray *runs, int64_t since_ns, int64_t until_ns, Covered *covered,
                GError **error);
/* Whether a window hides this database's tables, and has left `table` empty because it is not kept by time. That is so
 * for "shares" (a thread's functions), "samples", "sampled_lines", "named_values", and all of blocks. */
bool sum_leaves_out(Database *database, const char *table);
