/* Which commands and threads took a run's time, with the many small ones of one name folded into one row.
 * Each function returns a subquery in brackets, without parameters, which lasts as long as the program. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* run_id, program, command, commands, processes, cpu_ns, cpu_share, pid, title. The times sum to the run's CPU time.
 * `command` is NULL unless all the row's processes are known to have had the same, and `pid` unless it has one. */
const char *commands_ranked(int64_t run);

/* `threads` is from totals_of_threads(). The result has those that a table shows, and `threads`, `title` and
 * `command`. Without `folds`, each thread keeps its row. */
const char *commands_fold_threads(const char *threads, bool folds);
