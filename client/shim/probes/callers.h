/* Counted calls are not on the shadow stack, so they are found among a hook's callers by unwinding the machine's. */
#pragma once

#include "client/shim/probes/lane.h"

typedef struct {
    CallKey entry;         /* of the function, without a site; all 0 if there is none */
    uintptr_t returned_to; /* the place in its code */
    const uintptr_t *slot; /* holds that for as long as its call lasts; NULL if none is known to */
    const Probe *probe;
    Function *region; /* the innermost one that it has open; may be NULL */
} Caller;

/* The nearest function with hooks, and not hidden by a filter, that leads to the one whose entry hook this is. */
Caller callers_nearest(Lane *lane, const Hook *hook);

/* The node of the innermost call that leads to the hook. That is the top frame's, or one beneath it for each counted
 * call in between. With `must_meet_top`, the result is NULL unless the top frame proves to be among the callers. */
Node *callers_node(Lane *lane, const Hook *hook, bool must_meet_top);
/* The same from another lane or time: the nodes from `last` up to, but without, `base` are repeated beneath the top. */
Node *callers_repeat(Lane *lane, const Node *last, const Node *base);

void callers_note_region(Lane *lane, const Node *host); /* before that call begins one */
