/* The process's record of its heap, and each thread's part in it. A forked child starts with an empty one. */
#pragma once

#include "client/shim/core/memory.h"
#include "client/shim/core/table.h"
#include "client/shim/heap/allocators.h"
#include "client/shim/heap/ranges.h"
#include "client/shim/heap/sampler.h"
#include "client/shim/probes/process.h"

typedef struct HeapNode HeapNode;

/* Passes to a new thread when its own has ended. */
typedef struct {
    WireHeapThread *wire;
    uint32_t tid;
    Span readable_stack;
    /* The latest stack, innermost first. A signal handler may overwrite it, and raises `backtraces` if so. */
    _Atomic uint64_t backtraces;
    uintptr_t returns[WIRE_HEAP_DEEPEST_STACK];
    HeapNode *path[WIRE_HEAP_DEEPEST_STACK]; /* its nodes, outermost first, as guesses for the next */
} HeapLane;

typedef struct {
    Region *region;
    WireHeap *wire;
    HeapNode *roots[WIRE_HEAP_ROOTS];
    /* The rest is written under the lock. */
    Arena arena;
    Table threads, frames, sites;
    _Atomic uint32_t node_count, site_count;
    Ranges ranges; /* for mappings.c */
    HeapLane *lanes[WIRE_HEAP_MOST_THREADS];
    WireHeapSite *site_list[WIRE_HEAP_MOST_SITES];
} Heap;

/* Lives in a page that the kernel wipes in a child. */
typedef struct {
    alignas(PAGE_BYTES) _Atomic uintptr_t generation; /* even; 0 until there is a heap */
    Heap *heap;
    _Atomic bool is_refused, lacks_memory;
    alignas(64) _Atomic uint32_t lock;
    _Atomic bool lock_is_lost;
} HeapPage;

typedef struct {
    uintptr_t generation; /* the next three are valid if this is the page's */
    WireHeapThread *wire;
    Heap *heap;
    HeapLane *lane;
    Sampler sampler;
    uintptr_t latest_block, latest_span; /* both 0 once it is freed, or the thread asks for another */
} HeapThread;

#pragma GCC visibility push(hidden)
extern HeapPage heap_page;
extern THREAD_LOCAL HeapThread heap_thread;
extern uint64_t heap_sample_bytes;
extern Span heap_allocator_modules[MOST_ALLOCATOR_MODULES + 1]; /* those that are patched, and then an empty one */
#pragma GCC visibility pop

bool profshim_join_heap(void);

static inline bool heap_has_joined(void) { return heap_thread.generation == PEEK(heap_page.generation); }
/* Whether this thread can count. */
static inline bool heap_join(void) { return likely(heap_has_joined()) || profshim_join_heap(); }

/* The rest need a quiet section. */

bool heap_prepare(void);
Region *heap_attach_process(void); /* NULL if the process runs unprofiled */
bool heap_join_quietly(void);

/* Its holder has signals held back, reaches no cancellation point and waits for nothing, and a child does not inherit
 * it. Should it still never come back, this gives up and returns false. */
bool heap_lock(void);
void heap_unlock(void);

void *heap_reserve_record(Heap *heap, Table *table, size_t record_size); /* under the lock; NULL if there is no room */
/* Address space that costs memory only where it is written, and is zeroed in a child. NULL if refused. */
void *heap_map_sparse(size_t size);
void heap_note_lack_of_memory(void);
