/* Measure: turns a run's stacks into readings that can be set against another run's. It takes out what says nothing of
 * the program, which is the hooks' time, the waiting for a core and the time that is marked as idle, and works out how
 * uncertain the rest is. */
#pragma once

#include "client/profctl/analysis/diff/profile.h"
#include "client/profctl/analysis/stack_tree.h"

typedef struct {
    double sample_ns;   /* 0 if the run was not sampled */
    double overhead_ns; /* on a core */
    bool has_amounts;   /* in an import's own unit, in place of all times */
} Recording;

/* With `hooks_only`, code without hooks counts as its nearest caller with them, as it does in a run without samples. */
Profile *measure(const StackTree *tree, Recording recording, Metric metric, bool hooks_only);
/* Each stack's part of its function's self value, by the stack's index. The caller frees the array. */
double *measure_stacks(const StackTree *tree, Metric metric, bool hooks_only);
