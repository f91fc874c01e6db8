#include "client/shim/heap/state.h"

#include "client/shim/heap/stacks.h"
#include "client/shim/probes/threads.h"

#include <linux/futex.h>
#include <sys/mman.h>

enum { UNLOCKED, LOCKED, AWAITED };
enum { NO_GENERATION = 1, LOCK_WAIT_NS = 50000000, MOST_LOCK_WAITS = 100, LANES_TRIED = 8 };

HeapPage heap_page;
THREAD_LOCAL HeapThread heap_thread = {.generation = NO_GENERATION};
uint64_t heap_sample_bytes;
Span heap_allocator_modules[MOST_ALLOCATOR_MODULES + 1];

/* These outlive a fork. */
static uintptr_t last_generation;
static Heap *latest_heap, *retired_heap;

bool heap_prepare(void) { return system_call(SYS_madvise, &heap_page, sizeof heap_page, MADV_WIPEONFORK) == 0; }

bool heap_lock(void) {
    uint32_t found = UNLOCKED;
    if (atomic_compare_exchange_strong(&heap_page.lock, &found, LOCKED))
        return true;
    for (unsigned waits = 0; !heap_page.lock_is_lost; heap_page.lock_is_lost |= waits == MOST_LOCK_WAITS) {
        if (atomic_exchange(&heap_page.lock, AWAITED) == UNLOCKED)
            return true;
        struct timespec patience = {.tv_nsec = LOCK_WAIT_NS};
        waits += system_call(SYS_futex, &heap_page.lock, FUTEX_WAIT_PRIVATE, AWAITED, &patience) && errno == ETIMEDOUT;
    }
    return false;
}

void heap_unlock(void) {
    heap_page.lock_is_lost = false;
    if (atomic_exchange(&heap_page.lock, UNLOCKED) == AWAITED)
        system_call(SYS_futex, &heap_page.lock, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

void *heap_map_sparse(size_t size) {
    void *memory = memory_map(size);
    if (memory && system_call(SYS_madvise, memory, size, MADV_WIPEONFORK) != 0) {
        memory_unmap(memory, size);
        return NULL;
    }
    if (memory) {
        system_call(SYS_madvise, memory, size, MADV_NOHUGEPAGE);
        system_call(SYS_madvise, memory, size, MADV_DONTDUMP);
    }
    return memory;
}

void heap_note_lack_of_memory(void) {
    heap_page.lacks_memory = true;
    Region *region = process_page.region;
    if (region)
        region_note_gap(region, WIRE_GAP_HEAP_NO_MEMORY);
}

void *heap_reserve_record(Heap *heap, Table *table, size_t record_size) {
    if (table_needs_block(table, record_size)) {
        WireBlock number = region_add_block(heap->region);
        if (!number)
            return NULL;
        table_add_block(table, number, region_block(heap->region, number));
    }
    return table_next_record(table, record_size);
}

static void free_heap(Heap *heap) {
    if (!heap)
        return;
    arena_free(heap->arena); /* the ranges too */
    memory_unmap(heap, sizeof *heap);
}

static Heap *create_heap(Region *region) {
    WireBlock block = region_add_block(region);
    Heap *heap = block ? memory_map(sizeof *heap) : NULL;
    if (!heap)
        return NULL;
    heap->region = region;
    heap->wire = region_block(region, block);
    heap->wire->sample_bytes = heap_sample_bytes;
    heap->threads.wire = &heap->wire->threads;
    heap->frames.wire = &heap->wire->frames;
    heap->sites.wire = &heap->wire->sites;
    if (!stacks_plant(heap)) {
        free_heap(heap);
        return NULL;
    }
    region->header->heap = block; /* pairs with the load in profd's heap_reader_open() */
    return heap;
}

/* The parent's stays until the next fork, because this fork may have come from a handler that interrupted a wrapper. */
static Heap *find_or_create_heap(Region *region) {
    if (heap_page.heap || !(heap_page.heap = create_heap(region)))
        return heap_page.heap;
    free_heap(retired_heap);
    retired_heap = latest_heap;
    latest_heap = heap_page.heap;
    heap_page.generation = last_generation += 2;
    return heap_page.heap;
}

/* Asks after only a few, so that a thread's start costs the same however many there are. */
static HeapLane *take_over_lane(const Heap *heap, uint32_t tid) {
    long pid = system_call(SYS_getpid);
    uint32_t count = heap->threads.count;
    for (uint32_t i = 0; i < LANES_TRIED && i < count; i++) {
        HeapLane *lane = heap->lanes[count <= LANES_TRIED ? i : (hash_word(tid * LANES_TRIED + i) >> 32) % count];
        if (lane->tid == tid || (system_call(SYS_tgkill, pid, lane->tid, 0) != 0 && errno == ESRCH))
            return lane;
    }
    return NULL;
}

static HeapLane *add_lane(Heap *heap) {
    HeapLane *lane = heap->threads.count < WIRE_HEAP_MOST_THREADS ? arena_allocate(&heap->arena, sizeof *lane) : NULL;
    if (!lane || !(lane->wire = heap_reserve_record(heap, &heap->threads, sizeof *lane->wire)))
        return NULL;
    return heap->lanes[table_publish(&heap->threads)] = lane;
}

Region *heap_attach_process(void) {
    threads_shut_gate();
    Region *region = process_attach();
    if (region)
        process_retire_parent_region(thread_door.lane->region);
    return region;
}

bool heap_join_quietly(void) {
    Region *region = heap_attach_process();
    heap_page.is_refused = !region;
    if (!region || !heap_lock())
        return false;
    uint32_t tid = (uint32_t)system_call(SYS_gettid);
    Heap *heap = find_or_create_heap(region);
    HeapLane *lane = heap ? take_over_lane(heap, tid) ?: add_lane(heap) : NULL;
    if (lane) {
        static uint64_t threads_started;
        uint64_t seed = hash_bytes(hash_word(++threads_started), &region->identity.id, sizeof region->identity.id);
        lane->tid = tid;
        lane->readable_stack = (Span){0};
        heap_thread = (HeapThread){heap_page.generation, lane->wire, heap, lane,
                                   .sampler = sampler_start(seed, heap_sample_bytes)};
    } else {
        heap_note_lack_of_memory();
    }
    heap_unlock();
    return lane;
}

__attribute__((cold, noinline)) bool profshim_join_heap(void) {
    if (quiet_depth || heap_page.is_refused || heap_page.lacks_memory)
        return false;
    Quiet quiet = quiet_begin();
    bool has_joined = heap_has_joined() || heap_join_quietly();
    quiet_end(quiet);
    return has_joined;
}
