/* Study: one function's slow calls, set against its typical ones and grouped by cause. It borrows from its Program. */
#pragma once

#include "client/profctl/analysis/explain/diagnosis.h"
#include "client/profctl/analysis/explain/spread.h"

typedef struct Study Study;

/* In the order in which causes are told. */
typedef enum { BLAME_PROGRAM, BLAME_IDLENESS, BLAME_MACHINE } Blame;

typedef struct {
    const Study *study;
    Diagnosis example;         /* with the most extra time */
    GPtrArray *calls;          /* the kept ones, which are no fair sample */
    double kept_ns, excess_ns; /* what it added to those, and to all the function's calls */
    int64_t waits, wait_ns;    /* such waits in the whole run; 0 if typical calls have them too */
    Wait blocked; /* the waits of others for the lock that these calls held meanwhile; its count may be 0 */
    Blame blame;
} Cause;

struct Study {
    const Program *program;
    const TreeFunction *function;
    Spread spread;
    GPtrArray *kept;                          /* owns the calls */
    GPtrArray *slow_calls, *typical_calls;    /* the slowest first, and the even sample's calls that are not slow */
    unsigned whole_octave[STATE_UNKNOWN + 1]; /* above which every call in that state was kept */
    Call *typical;
    GPtrArray *causes; /* ranked */
};

Study *study_new(const Program *program, const TreeFunction *function);
void study_free(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_free)

/* The one measure by which causes are ranked. What holds a lock also answers for the waits behind it. */
static inline double cause_excess_ns(const Cause *cause) { return cause->excess_ns + (double)cause->blocked.ns; }
int causes_by_rank(const void *one, const void *other); /* for a GPtrArray: by blame, and then by that measure */
