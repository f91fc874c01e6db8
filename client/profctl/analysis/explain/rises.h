/* Rises: which code took more of each second in one stretch of time than in another. It reads no database. */
#pragma once

#include "client/profctl/analysis/diff/stack_rates.h"

typedef enum { RISE_RUNNING, RISE_BLOCKED, RISE_PREEMPTED } RiseKind;

typedef struct {
    RiseKind kind;
    const TreeStack *stack; /* with all beneath it; the root for waits for a core, which have no place in the code */
    bool has_many_callers;  /* it is the own time of that stack's function, wherever it is called from */
    double before, now;     /* nanoseconds a second */
} Rise;

/* Those from side A to side B that are beyond the noise and large enough to matter, the largest first; no two overlap.
 * Idle waiting is never one. `sample_weights` are the nanoseconds a second that one sample of each side stands for.
 * `rates` are from stack_rates_read(). With a `function`, only what ran inside it counts. */
GArray *rises_find(const JointTree *rates, const double sample_weights[2], const char *function);
