/* Puts patches into a running process's code and takes them out, in short stops of all its threads. */
#pragma once

#include "daemon/tracer/process/target.h"
#include "schema/wire/plan.h"

typedef struct {
    const WirePlan *plan;
    const WirePlanFunction *function;
    WirePlanPosition position;
    bool is_wanted; /* patched, that is */
} Rewrite;

bool rewriting_is_patched(const Target *target, const Rewrite *rewrite); /* in whole or in part */
bool rewriting_is_due(const Target *target, const GArray *rewrites);

/* Makes the code as the Rewrites want it, and the ImportSlots as `wants_stand_ins` says. Code that is neither the
 * file's nor the patch, as where a debugger has a breakpoint, stays as it is. `left` gets the number of functions that
 * are wanted and could not be patched. Stops no thread if there is nothing to do. */
bool rewriting_apply(const Target *target, const GArray *rewrites, const GArray *slots, bool wants_stand_ins,
                     guint *left, GError **error);
