/* What the shim knows of one patched function. Its stubs lead here. */
#pragma once

#include "client/shim/core/plans.h"
#include "schema/wire/capture.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    uintptr_t hook;               /* wire_patch_hook() of its code */
    uintptr_t function;           /* its own address, or that of the function that it is a clone of */
    const WireCapture *capture;   /* may be NULL */
    uint32_t index;               /* in its plan */
    _Atomic uint16_t known_until; /* its probe is set up until so many modules have been unloaded */
    bool stays_timed : 1, has_hooks : 1;
    bool is_chosen;
} TracedFunction;

_Static_assert(sizeof(TracedFunction) == WIRE_STUB_RECORD_SIZE &&
                   offsetof(TracedFunction, is_chosen) == WIRE_RECORD_IS_CHOSEN,
               "as the stubs expect");
