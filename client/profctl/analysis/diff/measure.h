/* Measure: turns a run's rows into readings that can be set against another run's. It takes out what says nothing of
 * the program, which is the hooks' time and the waiting for a core, and works out how uncertain the rest is. */
#pragma once

#include "client/profctl/analysis/diff/profile.h"

/* Times are nanoseconds, as in the views, and the two parts of self time are 0 where they are unknown. */
typedef struct {
    const char *name, *module, *file; /* interned */
    double calls;                     /* NAN without hooks */
    double total, self, blocked, preempted;
    bool is_estimated;
} FunctionRow;

typedef struct {
    int parent, function; /* indexes, or -1 for none; a parent comes before its children */
    double calls;         /* NAN without hooks */
    double total, self, blocked, preempted;
} StackRow;

typedef struct {
    GArray *functions, *stacks; /* of the rows above */
    double sample_ns;           /* 0 if the run was not sampled */
    double overhead_ns;         /* on a core */
    bool has_amounts;           /* in an import's own unit, in place of all times */
} RunRows;

/* With `hooks_only`, code without hooks counts as its nearest caller with them, as it does in a run without samples. */
Profile *measure(const RunRows *rows, Metric metric, bool hooks_only);
