/* The stacks of a comparison's flame graph. */
#pragma once

#include "client/profctl/analysis/diff/diff.h"
#include "client/profctl/verbs/report/rows.h"

/* Sets "stacks", "frames" and "pruning" in `data`. A frame's `change` is an index into the diff's changes. */
void diff_stacks_add(json_t *data, const Diff *diff);
