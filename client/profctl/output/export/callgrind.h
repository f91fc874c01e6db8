/* Callgrind's format, for KCachegrind: each function's own cost at its first line, and its calls at theirs. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

/* A NULL metric is time. */
void callgrind_write_head(FILE *output, const char *metric, int64_t cost_of_functions, int64_t cost_of_hooks);
/* id, module, file, name, line, cost */
void callgrind_write_function(FILE *output, sqlite3_stmt *function);
/* After its caller. The row has the same of the callee, and then the calls and their line. */
void callgrind_write_call(FILE *output, sqlite3_stmt *caller, sqlite3_stmt *call);
