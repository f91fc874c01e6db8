/* The shim's private memory, straight from the kernel because a hook must not call malloc.
 * Call in a quiet section. An Arena belongs to one thread at a time. */
#pragma once

#include "client/shim/core/system.h"

/* Books address space, of which the shim takes at most a sixteenth of the program's limit. */
bool memory_reserve(size_t size);
void *memory_map(size_t size); /* zeroed; NULL if refused */
void memory_unmap(void *memory, size_t size);

/* Nothing in an arena moves or is freed alone, so a pointer held by an interrupted hook stays good. */
typedef struct {
    struct ArenaChunk *newest;
    char *next, *end; /* small things are taken from the end */
} Arena;

void *arena_allocate(Arena *arena, size_t size);       /* zeroed and aligned to a cache line; NULL if refused */
void *arena_allocate_small(Arena *arena, size_t size); /* the same, but aligned to a word */
void arena_free(Arena arena);                          /* by value: an arena may live in its own memory */

void *memory_for_good(size_t size); /* zeroed, for any thread, and much less than a page */
