/* How a collection tells the run's samples what the hooks have measured. The storer's thread only. */
#pragma once

#include "schema/model/run.h"

/* What one lane's hooks have added to a stack in one collection. */
typedef struct {
    uint32_t pid;
    RunThread *thread;
    RunStack *stack;
    int64_t self_ns, hooks_ns;
    int64_t blocked_ns, preempted_ns; /* in waits that have ended */
} MeasuredStack;

/* `self` is NULL if the run has no samples. */
typedef struct {
    void *self;
    void (*add)(void *self, const MeasuredStack *measured); /* parents first */
} MeasuredSink;
