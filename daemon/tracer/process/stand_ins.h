/* A shim that was loaded late stands in for none of libc's functions. This points the modules' calls of those that it
 * needs, such as the locks and longjmp, at the shim, by the slots in which the loader keeps their addresses. */
#pragma once

#include "daemon/tracer/process/pages.h"

typedef struct {
    uint64_t address, found, definition, stand_in;
} ImportSlot;

GArray *stand_ins_find(const Target *target);                           /* of ImportSlot */
bool stand_ins_set(const GArray *slots, Pages *pages, bool are_wanted); /* returns whether that changes any */
