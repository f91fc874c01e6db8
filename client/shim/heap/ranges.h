/* Ranges of addresses that do not overlap, each with the site that mapped it. One thread at a time. */
#pragma once

#include "client/shim/core/memory.h"
#include "schema/wire/heap.h"

typedef struct MappedRange MappedRange;

typedef struct {
    MappedRange *root, *spare; /* both NULL at first */
} Ranges;

/* Call before each ranges_replace(). False if there is no memory. */
bool ranges_make_room(Ranges *ranges, Arena *arena);
/* Gives the span to `site`, or to none, and counts what others had in it as freed. Returns the site that its start had.
 */
WireHeapSite *ranges_replace(Ranges *ranges, uintptr_t start, uintptr_t end, WireHeapSite *site);
