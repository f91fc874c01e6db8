/* Finds a thread's callers from a snapshot of it: by unwind tables, or where there are none by reading the code, or
 * where that fails by frame pointers. */
#pragma once

#include "daemon/symbols/unwinding/address_space.h"
#include "daemon/symbols/unwinding/snapshot.h"

enum { DEEPEST_STACK = 512 };

/* Appends to `places`, innermost first. A caller's place is within its call instruction.
 * Returns whether it reached the start of the thread. */
bool unwind(const AddressSpace *space, const Snapshot *snapshot, GArray *places);
/* The same, but false too if the thread is in a signal handler. */
bool unwind_unless_in_handler(const AddressSpace *space, const Snapshot *snapshot, GArray *places);
