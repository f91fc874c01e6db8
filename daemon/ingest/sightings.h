/* Sightings: where the kernel's samples found one lane's thread. They tell the hooks from the functions, which a
 * lane's position does only in part. The storer's thread only. */
#pragma once

#include "daemon/ingest/estimate.h"
#include "schema/store/run.h"

typedef struct {
    GHashTable *sighted; /* of Sighted: by the run's copy of a function's name, and by a stack's `plain` */
    SightedLane lane;
} Sightings;

/* What one lane's hooks have added to a stack in one harvest. */
typedef struct {
    uint32_t pid;
    RunThread *thread;
    RunStack *stack;
    int64_t self_ns, hooks_ns;
    int64_t blocked_ns, preempted_ns; /* in waits that have ended */
} MeasuredStack;

/* The run's samples since the last harvest. `self` is NULL if there are none. */
typedef struct {
    void *self;
    void (*meet)(void *self, RunStack *stack); /* sets its `plain`; parents first */
    void (*tell)(void *self, uint32_t pid, uint32_t tid, Sightings *sightings);
    void (*measure)(void *self, const MeasuredStack *measured); /* parents first */
} Witness;
