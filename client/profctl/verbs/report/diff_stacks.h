/* The stacks of a comparison's flame graph. Each function's two values are those of its Change, and the runs' stacks
 * only say how they divide among its callers. So the graph cannot disagree with the table. */
#pragma once

#include "client/profctl/analysis/diff/compare.h"
#include "client/profctl/analysis/diff/side.h"
#include "client/profctl/verbs/report/rows.h"

/* Sets "stacks", "frames" and "pruning" in `data`. A frame's `change` is an index into `changes`. */
void diff_stacks_add(json_t *data, const Side sides[2], const GArray *changes, Metric metric);
