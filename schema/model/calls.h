/* A run's kept calls: for each function the slowest in each state and an even sample, or all of them for a timeline. */
#pragma once

#include "schema/model/measures.h"

enum { RUN_MOST_TIMELINE_CALLS = 1000000 };

/* Some calls that ended inside a kept one, or some waits. */
typedef struct {
    RunStack *stack;  /* where the time went */
    RunStack *caller; /* of the calls: in recursion, not the stack's parent */
    RunWait *wait;    /* NULL for calls */
    int64_t count, ns, end_ns;
    bool is_partial; /* the function may have had more calls there, which were only counted */
} CallPart;

/* The samples of a call's thread that fell in one stack while it lasted, or its waits there. */
typedef struct {
    RunStack *stack;
    WireState state;
    int64_t count, ns, end_ns;
} CallSample;

typedef struct {
    RunStack *stack;
    int64_t start_ns, duration_ns;
    uint32_t pid, tid, lot;
    WireState state;
    bool estimated, is_abridged;
    char *tags;      /* a JSON object, or NULL */
    GArray *parts;   /* of CallPart, or NULL */
    GArray *samples; /* of CallSample, or NULL */
} KeptCall;

void calls_add_part(KeptCall *call, CallPart part);
void calls_clear(KeptCall *call);

/* Both take over the call's tags, parts and samples. */
void calls_keep(Run *run, KeptCall call);
void calls_keep_on_timeline(Run *run, KeptCall call); /* which `timeline_calls` must already count */

/* Leaves only the calls that could be among a function's slowest of a minute or in its even sample. */
void calls_thin(GArray *calls);
