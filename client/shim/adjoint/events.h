/* What the entry points of Tapenade's two profiling interfaces have in common. Any thread. */
#pragma once

#include "client/shim/adjoint/sites.h"
#include "client/shim/visit.h"

typedef struct {
    Visit visit;
    Adjoint *adjoint;
    CheckpointMoment now;
    uint64_t previous_ticks; /* of the event before it */
} AdjointEvent;

/* NULL, and no events_end(), if the event cannot be recorded. */
Checkpointing *events_begin(AdjointEvent *event, const Hook *hook);
void events_end(const AdjointEvent *event);

void events_begin_checkpoint(const AdjointEvent *event, const char *callee, const char *file, uint32_t line);
