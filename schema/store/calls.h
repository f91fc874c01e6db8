/* A run's kept calls: for each function the slowest in each state and an even sample, or all of them for a timeline. */
#pragma once

#include "schema/store/measures.h"

enum { RUN_MOST_TIMELINE_CALLS = 1000000 };

/* Some calls that ended inside a kept one, or some waits. */
typedef struct {
    RunStack *stack;  /* where the time went */
    RunStack *caller; /* of the calls: in recursion, not the stack's parent */
    RunWait *wait;    /* NULL for calls */
    int64_t count, ns, end_ns;
    enum {
        PART_EXACT,
        PART_UNCOUNTED,  /* only the long ones among calls that were counted, not timed */
        PART_SCALED,     /* up from a sample of such calls */
        PART_STANDSTILL, /* one such call, as the sampler saw it */
    } basis;
} CallPart;

typedef struct {
    RunStack *stack;
    int64_t start_ns, duration_ns;
    uint32_t pid, tid, lot;
    WireState state;
    bool estimated, is_abridged;
    char *tags;    /* a JSON object, or NULL */
    GArray *parts; /* of CallPart, or NULL */
} KeptCall;

/* Both take over the call's tags and parts. */
void calls_keep(Run *run, KeptCall call);
void calls_keep_on_timeline(Run *run, KeptCall call); /* the run must have room for it */

void calls_write(Database *database, const Run *run); /* once the stacks and waits have ids */
