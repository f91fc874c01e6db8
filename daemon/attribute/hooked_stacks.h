/* HookedStacks: finds the stack that hooks have measured to which a sample belongs. The storer's thread only. */
#pragma once

#include "daemon/attribute/frames.h"

typedef struct HookedStacks HookedStacks;

HookedStacks *hooked_stacks_new(Frames *frames); /* borrows it */
void hooked_stacks_free(HookedStacks *stacks);

/* Makes a stack with hooks known, and sets its `plain`. Parents come first. */
void hooked_stacks_meet(HookedStacks *stacks, RunStack *stack);
/* The stack that samples in this one go to, since they show no regions; NULL if there is only a region. */
RunStack *hooked_stacks_plain(RunStack *stack);

/* How many frames there are up to and including the innermost that has hooks; 0 if none has. */
size_t hooked_stacks_depth(const HookedStacks *stacks, FrameList list);

typedef struct {
    RunStack *stack; /* a `plain` one, or NULL */
    size_t depth;    /* the frames from here on are its callees without hooks */
    bool is_shim;
} HookedPlace;

HookedPlace hooked_stacks_place(const HookedStacks *stacks, FrameList list);
