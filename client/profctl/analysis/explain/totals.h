/* Totals: where the time of all calls went, whether or not they were slow. */
#pragma once

#include "client/profctl/analysis/explain/findings.h"

/* Beneath a function, or for NULL the whole run's work and then a line on its idle time. May append nothing. */
void totals_describe(const Program *program, const TreeFunction *function, GArray *findings);

/* The waits beneath a function, or for NULL all, with like ones summed: an array of Wait, the most time first. */
GArray *totals_of_waits(const Program *program, const TreeFunction *function);
