/* Writes a function's stubs, and the patches that lead to them. */
#pragma once

#include "daemon/patching/draft.h"
#include "daemon/patching/windows.h"

/* A stub's jump into another's, past the entry probe. */
typedef struct {
    uint32_t offset; /* of its distance, which is yet to be filled in */
    uint32_t callee;
} OnwardJump;

/* `index` is the function's in the plan. Returns the offset at which it goes on after its entry probe. */
uint32_t stubs_write(Draft *draft, const Listing *listing, const CodeFunction *function, uint32_t index,
                     const GArray *windows, GArray *onward_jumps);
void stubs_join(Draft *draft, OnwardJump jump, uint32_t offset);
