/* Cut: what some runs did in a window of time, in temporary tables cut_TABLE that have the columns and the ids of the
 * file's tables, and times that count from the window's start. What is not kept by time gets no such table. */
#pragma once

#include "client/profctl/analysis/sum/sum.h"

/* `runs` is a list of ids with commas between. */
void cut_window(Database *database, const char *runs, int64_t since_ns, int64_t until_ns, Covered *covered);
bool cut_has_table(Database *database, const char *table);
