/* Begins to record allocations if PROFD_HEAP asks for it, by patching the entries of the allocator's functions. */
#pragma once

#include <stdint.h>

/* Only the first call does anything. `on_patch` is told each entry, and may be NULL. */
void heap_start(char **environment, void (*on_patch)(uintptr_t entry));
void heap_start_linked(void); /* the static shim's constructor */
