/* Where patched functions jump to. Each has a piece of code that passes its wrapper the original as a sixth argument.
 * The wrappers and this code lie in one section, so that a stack shows whether it is inside the allocator. */
#pragma once

#define HEAP_ENTRIES 128
#define HEAP_ENTRY_CODE_BYTES 32
/* Each piece ends with this. A process may have both the static and the shared shim, and only the first patches. */
#define HEAP_ENTRY_MARK 0x7061656864667270

#ifndef __ASSEMBLER__
#include <stdint.h>

typedef struct {
    void (*wrapper)(void);
    void *original;
    uint64_t has_result, unused;
} HeapEntry;

#pragma GCC visibility push(hidden)
extern HeapEntry heap_entries[HEAP_ENTRIES];
extern const char profshim_heap_entries[HEAP_ENTRIES][HEAP_ENTRY_CODE_BYTES];
/* These also keep every register but the result, as a caller may expect that was compiled with the function. They pass
 * the function's own sixth argument as a seventh. */
extern const char profshim_heap_keeping_entries[HEAP_ENTRIES][HEAP_ENTRY_CODE_BYTES];
extern const char heap_keeping_return[];                           /* where their wrappers return to */
extern const char __start_profshim_heap[], __stop_profshim_heap[]; // NOLINT(bugprone-reserved-identifier)
#pragma GCC visibility pop
#endif
