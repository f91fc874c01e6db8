/* Gate: whether a comparison with a threshold has passed. */
#pragma once

#include "client/profctl/analysis/diff/diff.h"

typedef enum { GATE_PASSED = 0, GATE_UNDECIDED = 1, GATE_FAILED = 3 } GateResult; /* as exit statuses */

typedef struct {
    GateResult result; /* runs with gaps can fail the gate, but not pass it */
    unsigned failures, runs_with_gaps;
    bool is_blurred; /* the whole run rose by more than the threshold, but within the noise */
} Gate;

Gate gate_decide(const Diff *diff);
