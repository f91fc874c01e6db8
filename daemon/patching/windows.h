/* Chooses the instructions that a function's patches displace.
 *
 * A *window* is a run of instructions that control enters only at the first. A patch overwrites its start, and all of
 * it runs in a stub. Every site lies in one. */
#pragma once

#include "daemon/patching/functions.h"

typedef struct {
    guint first, last; /* instructions */
    uint32_t relay;    /* 0 unless there is room for a short jump only */
    bool is_for_relay; /* it has no site, and is moved only to free the bytes after its own patch */
} Window;

/* Of Window, in order of address. It may raise the function's obstacle, and has no windows for what that rules out. */
GArray *windows_choose(const Listing *listing, CodeFunction *function);
