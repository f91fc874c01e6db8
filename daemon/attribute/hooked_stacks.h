/* HookedStacks: finds the stack that hooks have measured to which a sample belongs. The storer's thread only. */
#pragma once

#include "daemon/attribute/frames.h"

typedef struct HookedStacks HookedStacks;

HookedStacks *hooked_stacks_new(Run *run, Frames *frames); /* borrows both */
void hooked_stacks_free(HookedStacks *stacks);

/* Makes a stack with hooks known, and sets its `plain`. Parents come first. */
void hooked_stacks_meet(HookedStacks *stacks, RunStack *stack);
/* The stack that samples in this one go to, since they show no regions; NULL if there is only a region. */
RunStack *hooked_stacks_plain(RunStack *stack);

/* How many frames there are up to and including the innermost that has hooks; 0 if none has. */
size_t hooked_stacks_depth(const HookedStacks *stacks, FrameList list);

typedef struct {
    RunStack *stack;   /* a `plain` one that was timed, or NULL */
    SourceLine site;   /* from which that calls the first of the callees */
    FrameList callees; /* counted functions, and then code without hooks; they last until the next call */
    bool has_counted;
    bool is_shim; /* the hooks of the last counted function, or if there is none, of the stack */
} HookedPlace;

/* The frame of `owner`, which has the sample as self time, and those that are inlined into it. It may be empty. */
FrameList hooked_stacks_code_of(const HookedStacks *stacks, FrameList list, const RunFunction *owner);

/* `timed` is a set of the names of the functions that the sample's thread has timed in this round; it may be NULL. */
HookedPlace hooked_stacks_place(HookedStacks *stacks, FrameList list, GHashTable *timed);
