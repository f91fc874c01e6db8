/* Lets the shim's other entry points, those for locks and for profshim.h, use the thread's lane as a hook does. */
#pragma once

#include "client/shim/threads.h"

/* For a function that the program has called: as if that call had been one of a hook. */
#define HOOK_HERE                                                            \
    ((Hook){.key.hook = (uintptr_t)__builtin_return_address(0),              \
            .sp = (uintptr_t)__builtin_frame_address(0) + sizeof(uintptr_t), \
            .frame_pointer = *(const uintptr_t *)__builtin_frame_address(0)})

typedef Admission Visit;

/* NULL, and no visit_end(), if the process is paused or unprofiled. Calls that were jumped out of have been ended. */
Lane *visit_begin(Visit *visit, const Hook *hook);
void visit_end(Visit visit);

void visit_tend(Lane *lane); /* what is due about once a second */
