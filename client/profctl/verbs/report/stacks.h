/* Chooses the stacks that a flame graph can hold. */
#pragma once

#include "client/profctl/analysis/stack_tree.h"
#include "client/profctl/verbs/report/rows.h"

/* For each stack, by its index, whether it is among the `most` heaviest. They make a tree, which has the root. The
 * caller frees it. */
bool *stacks_pick(const StackTree *tree, const double *weights, size_t most);

/* Sets "stacks" and "pruning" in `data`. A stack that lost callees gets one more row, which has no id and weighs what
 * they did. Adds the functions that it names to the temporary table `shown_functions`. */
void stacks_add(json_t *data, Database *database, const StackTree *tree, bool is_of_metric, size_t most);

json_t *stacks_pruning_note(size_t left_out); /* null for none */
