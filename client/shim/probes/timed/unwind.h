/* Climbs the machine's stack from a hook, through code without hooks and through signal frames. Safe in a handler.
 * Unwind tables can be wrong, so nothing is read unless the kernel says that it can be. */
#pragma once

#include "client/shim/probes/lane.h"

/* Stands in one function's frame. */
typedef struct {
    uintptr_t slot, returns_to, code_start;
    uintptr_t callers_frame_pointer;
    bool was_interrupted; /* the last step came out of a signal's handler, perhaps from another stack */
    unsigned steps;
    uintptr_t readable_page;
    FrameRule *cache; /* of FRAME_RULE_CACHE, or NULL */
} Unwinder;

/* To the frame of the function that called the hook, and to each caller's. False if the way is not known. */
bool unwind_start(Unwinder *unwinder, const Hook *hook, FrameRule *cache);
bool unwind_step(Unwinder *unwinder);
