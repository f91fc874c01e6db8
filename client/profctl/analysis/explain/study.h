/* Study: one function's slow calls, set against its typical ones and grouped by cause. It borrows from its Program. */
#pragma once

#include "client/profctl/analysis/explain/diagnosis.h"
#include "client/profctl/analysis/explain/spread.h"

typedef struct Study Study;

typedef struct {
    const Study *study;
    Diagnosis example;      /* with the most extra time */
    GPtrArray *calls;       /* the kept ones, which are no fair sample */
    double weight_ns;       /* roughly, the extra time over the whole run */
    int64_t waits, wait_ns; /* such waits in the whole run; 0 if typical calls wait there as well */
    Wait blocked;           /* the waits of others for the lock that these calls held meanwhile; its count may be 0 */
    bool is_noise;          /* the machine's doing rather than the program's */
} Cause;

struct Study {
    const Program *program;
    const Function *function;
    Spread spread;
    GPtrArray *kept, *typical_calls;
    Call *typical;
    int64_t kept_slow;
    double own_ns;           /* the weight of the causes that are not noise */
    bool is_against_fastest; /* most calls are slow, so the fastest tenth stands for the typical */
    GPtrArray *causes;       /* the weightiest first, and noise last */
};

enum { STUDY_LEAST_CALLS = 3 };

Study *study_new(const Program *program, const Function *function);
void study_free(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_free)

int causes_by_weight(const void *one, const void *other); /* for a GPtrArray */
