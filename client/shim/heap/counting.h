/* Counts blocks as they come and go: all of them in the thread's totals, and the recorded ones at their sites too.
 *
 * A thread adds its change of live bytes to the process's only now and then, and remembers how high it was in between.
 * It does so before and after it changes a site. So with one thread the peak is exact, and so is each site's part. */
#pragma once

#include "client/shim/heap/backtrace.h"
#include "client/shim/heap/shadow.h"

/* Out of line, and with names by which profd knows them from the allocator. */
void profshim_note_block_slowly(uintptr_t block, uint64_t size, const WrapperFrame *from);
void profshim_count_free(ShadowBlock taken, bool is_short_lived);
void profshim_note_free(uintptr_t block);
ShadowBlock profshim_take_block(uintptr_t block, uint8_t *cell);
void profshim_put_block_back(uintptr_t block, uint8_t *cell, ShadowBlock taken);

static inline void counting_add_allocation(WireHeapThread *wire, uint64_t size) {
    machine_increment(&wire->allocations);
    machine_add((_Atomic int64_t *)&wire->allocated_bytes, (int64_t)size);
    int64_t pending = machine_add_and_get(&wire->pending_bytes, (int64_t)size), most = PEEK(wire->most_pending_bytes);
    POKE(wire->most_pending_bytes, pending > most ? pending : most);
}

static inline void counting_add_free(WireHeapThread *wire, uint64_t size) {
    machine_increment(&wire->frees);
    machine_add(&wire->pending_bytes, -(int64_t)size);
}

/* Call before the allocator. */
static inline void counting_expect_block(void) { heap_thread.latest_block = heap_thread.latest_span = 0; }

/* Whether the block is the thread's latest, which it then is no more. */
static inline bool counting_ends_latest(uintptr_t block) {
    if (block != heap_thread.latest_block)
        return false;
    heap_thread.latest_block = 0;
    return true;
}

/* A process has its orders only once it has joined. */
static inline bool counting_is_wanted(void) {
    return likely(!quiet_depth) && likely(!wire_is_paused(&process_orders_page.header));
}
static inline bool counting_is_on(void) { return heap_join() && counting_is_wanted(); }

static inline void counting_set_latest(uintptr_t block, uint8_t *cell, uint64_t size) {
    shadow_set(cell, size);
    heap_thread.latest_block = block;
    heap_thread.latest_span = sampler_span(size);
}

/* Where one of the allocator's functions calls another, the inner one has counted the block already. Nothing is left
 * set meanwhile, so an exception or a jump may leave the allocator at any point. */
__attribute__((always_inline)) static inline void counting_note_block(uintptr_t block, uint64_t size,
                                                                      const WrapperFrame *from) {
    if (unlikely(!block || block - heap_thread.latest_block < heap_thread.latest_span))
        return;
    uint8_t *cell = shadow_cell(block);
    if (unlikely(!cell) || unlikely(*cell) || unlikely(!heap_has_joined()) || !counting_is_wanted() ||
        unlikely(size >= heap_sample_bytes) || unlikely(sampler_would_pick(&heap_thread.sampler, size))) {
        profshim_note_block_slowly(block, size, from);
        return;
    }
    sampler_picks(&heap_thread.sampler, size);
    counting_set_latest(block, cell, size);
    counting_add_allocation(heap_thread.wire, size);
}

/* NULL unless the block is known. Those that are not were inherited, or made before the patch or in a pause. */
static inline uint8_t *counting_known_cell(uintptr_t block) {
    uint8_t *cell = shadow_cell(block);
    return shadow_starts_block(cell) && heap_join() ? cell : NULL;
}

/* Call before the allocator, which may then give the block to another thread. False if it has left the work to
 * profshim_note_free(). */
__attribute__((always_inline)) static inline bool counting_note_free_quickly(uintptr_t block) {
    uint8_t *cell = shadow_cell(block);
    if (unlikely(!shadow_starts_block(cell)))
        return true;
    if (unlikely(*cell & SHADOW_HAS_NOTE || !heap_has_joined()))
        return false;
    WireHeapThread *wire = heap_thread.wire;
    if (unlikely(PEEK(wire->pending_bytes) < -(int64_t)heap_sample_bytes))
        return false;
    if (counting_ends_latest(block))
        machine_increment(&wire->short_lived);
    counting_add_free(wire, shadow_clear(cell));
    return true;
}
