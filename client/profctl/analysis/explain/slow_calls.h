/* Slow calls: the one order in which `query slow` and the report list them. The view slow_calls defines them. */
#pragma once

#include "client/profctl/analysis/explain/program.h"

/* Fills the temporary table ranked_slow_calls. It has the columns of slow_calls, and these:
 *   idle_ns, preempted_ns  the parts of the call in which its thread had nothing to do, and waited for a core
 *   stall_ns               extra_ns without those, by which calls are ranked
 *   is_idle                1 if idle_ns is more than that, so that the call is no stall
 *   place                  from 1, so that the first few rows show a variety of the worst stalls
 * `ids` is a SELECT of the ids of the calls to rank, without parameters; NULL for all. The caller checks the error. */
void slow_calls_rank(Database *database, int64_t run, const char *ids);

/* At most `limit` of the TreeFunction that have noticeably slow calls, those with the most stall_ns first. */
GPtrArray *slow_calls_costliest_functions(const Program *program, guint limit);

/* Whether a reader can take its calls for units of work, as those of an event loop, which also idles, are not. */
bool function_is_unit_of_work(const TreeFunction *function);
