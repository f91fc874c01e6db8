/* Chooses the stacks that a flame graph can hold. */
#pragma once

#include "client/profctl/analysis/metric.h"
#include "client/profctl/verbs/report/rows.h"

/* Makes the temporary table `shown_stacks`, of at most `most` stacks. Each that lost children gets one more row, which
 * has no id and weighs what they did. If the metric has a name, its amounts stand in `self_ns`. Returns how many stacks
 * were left out. */
int64_t stacks_choose(Database *database, int64_t run, const ChosenMetric *metric, int64_t most);
json_t *stacks_pruning_note(int64_t left_out); /* null for none */
