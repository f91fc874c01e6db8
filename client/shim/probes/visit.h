/* Lets the shim's other entry points, those for locks and for profshim.h, use the thread's lane as a hook does. */
#pragma once

#include "client/shim/probes/threads.h"

/* For a function that the program has called: as if that call had been one of a hook. */
#define HOOK_HERE                                                            \
    ((Hook){.key.hook = (uintptr_t)__builtin_return_address(0),              \
            .sp = (uintptr_t)__builtin_frame_address(0) + sizeof(uintptr_t), \
            .frame_pointer = *(const uintptr_t *)__builtin_frame_address(0)})

typedef Admission Visit;

/* NULL, and no visit_end(), if the process is paused or unprofiled. Calls that were jumped out of have been ended. */
Lane *visit_begin(Visit *visit, const Hook *hook);

/* These two are for the function with hooks that has made the visit, which may be a counted one. */
Node *visit_node(Lane *lane);
bool visit_keep_timing(Lane *lane); /* returns whether this call of it is timed */

void visit_tend(Lane *lane); /* what is due every TENDING_NS */

static inline void visit_end(Visit visit) {
    Lane *lane = visit.door->lane;
    if (unlikely(lane->last_ticks >= lane->next_tending_ticks) && !lane->outer)
        visit_tend(lane);
    door_leave(visit.door, visit.generation);
}
