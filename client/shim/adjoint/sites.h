/* A lane's checkpointed call sites, and the state of its sweeps. Only the lane's thread, during a visit. */
#pragma once

#include "client/shim/api/names.h"
#include "schema/wire/checkpointing.h"

enum { ADJOINT_CHAINS = 256 };

typedef struct Adjoint {
    Checkpointing state; /* first, so that it leads here */
    Lane *lane;
    uint32_t tid;
    bool is_busy;                        /* stays set if a signal handler jumps out of an event */
    int64_t checked_bytes, memory_bytes; /* the stack and the process's memory, when last compared */
    struct Site *chains[ADJOINT_CHAINS];
} Adjoint;

/* These return NULL if memory is refused. `file` may be NULL. */
Adjoint *sites_of_lane(Lane *lane);
CheckpointSite *sites_find(Adjoint *adjoint, const char *callee, const char *file, uint32_t line);

CheckpointName sites_callee_name(const char *callee); /* as a site has it */
