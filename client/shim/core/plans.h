/* The plans that this process has mapped. Any thread may look one up, also in a signal handler. */
#pragma once

#include "schema/wire/plan.h"

#include <stdbool.h>

typedef struct MappedPlan {
    struct MappedPlan *next;
    _Atomic uintptr_t start, end; /* of its stubs; both 0 while the record is unused */
    const WirePlan *plan;
    WirePlanPosition position;
    WireFileStamp file;
    _Atomic bool owns_patches; /* the shim has put them in, and no tracer will take them out */
    struct DebuggerEntry *debugger_entry;
} MappedPlan;

extern _Atomic(MappedPlan *) plans_newest; /* only a thread that is loading a module changes them */

static inline const MappedPlan *plans_around(uintptr_t address) {
    const MappedPlan *mapped = plans_newest;
    while (mapped && (address < mapped->start || address >= mapped->end))
        mapped = mapped->next;
    return mapped;
}

/* The place in a module that an address in a stub stands in for. Any other address is returned as it is. */
uintptr_t plans_original(uintptr_t address);
