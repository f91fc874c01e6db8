/* The tree of the stacks that have allocated, and their sites. All threads share it. Finding takes no lock. */
#pragma once

#include "client/shim/heap/backtrace.h"

enum { NO_SITE = -1 };

bool stacks_plant(Heap *heap); /* under the lock */
/* The index of the site for a wrapper's caller. NO_SITE if there is no room, and for the allocator's own mappings. */
int32_t stacks_find_site(const WrapperFrame *from, WireHeapKind kind, uint64_t size);
