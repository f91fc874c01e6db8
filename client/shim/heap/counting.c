#include "client/shim/heap/counting.h"

#include "client/shim/heap/stacks.h"

static void add_pending_bytes(WireHeap *heap, WireHeapThread *wire) {
    int64_t pending = PEEK(wire->pending_bytes), most = PEEK(wire->most_pending_bytes);
    if (!pending && !most)
        return;
    POKE(wire->most_pending_bytes, 0);
    machine_add(&wire->pending_bytes, -pending);
    int64_t highest = atomic_fetch_add(&heap->live_bytes, pending) + most, peak = PEEK(heap->peak_bytes);
    while (most && highest > peak && !atomic_compare_exchange_weak(&heap->peak_bytes, &peak, highest)) {
    }
}

/* Before a site's live bytes change: if there has been a new peak since they last did, they are its part of that. */
static void save_part_of_peak(const WireHeap *heap, WireHeapSite *site) {
    int64_t peak = PEEK(heap->peak_bytes), seen = PEEK(site->peak);
    if (seen >= peak)
        return;
    uint64_t freed = site->freed_bytes, live = site->allocated_bytes - freed;
    if (atomic_compare_exchange_strong(&site->peak, &seen, peak))
        POKE(site->bytes_at_peak, (int64_t)live);
}

static void record_block(uintptr_t block, uint64_t size, const WrapperFrame *from) {
    Heap *heap = heap_thread.heap;
    WireHeapThread *wire = heap_thread.wire;
    unsigned picks = size < heap_sample_bytes ? sampler_count_picks(&heap_thread.sampler, heap_sample_bytes) : 0;
    int32_t index = stacks_find_site(from, picks ? WIRE_HEAP_SAMPLED : WIRE_HEAP_EXACT, size);
    add_pending_bytes(heap->wire, wire);
    if (index != NO_SITE && shadow_add_note(block, (ShadowNote){(uint32_t)index, picks})) {
        WireHeapSite *site = heap->site_list[index];
        Weight weight = sampler_weight(size, picks, heap_sample_bytes);
        save_part_of_peak(heap->wire, site);
        site->allocations += weight.allocations;
        site->allocated_bytes += weight.bytes;
    }
    counting_add_allocation(wire, size);
    add_pending_bytes(heap->wire, wire);
}

void profshim_count_free(ShadowBlock taken, bool is_short_lived) {
    Heap *heap = heap_thread.heap;
    WireHeapThread *wire = heap_thread.wire;
    WireHeapSite *site = taken.has_note ? heap->site_list[taken.note.site] : NULL;
    if (site) {
        add_pending_bytes(heap->wire, wire);
        Weight weight = sampler_weight(taken.size, taken.note.picks, heap_sample_bytes);
        save_part_of_peak(heap->wire, site);
        site->frees += weight.allocations;
        site->freed_bytes += weight.bytes;
        if (is_short_lived)
            site->short_lived += weight.allocations;
    }
    if (is_short_lived)
        machine_increment(&wire->short_lived);
    counting_add_free(wire, taken.size);
    if (site || PEEK(wire->pending_bytes) < -(int64_t)heap_sample_bytes)
        add_pending_bytes(heap->wire, wire);
}

void profshim_note_free(uintptr_t block) {
    uint8_t *cell = counting_known_cell(block);
    if (cell)
        profshim_count_free(shadow_take(block, cell), counting_ends_latest(block));
}

void profshim_note_block_slowly(uintptr_t block, uint64_t size, const WrapperFrame *from) {
    uint8_t *cell = counting_is_on() ? shadow_cell(block) ?: shadow_add_leaf(block) : NULL;
    if (!cell)
        return;
    if (*cell) /* its last owner gave it back in some other way, as with its whole arena */
        profshim_note_free(shadow_start_of(block, cell));
    counting_set_latest(block, cell, size);
    if (size >= heap_sample_bytes || sampler_picks(&heap_thread.sampler, size))
        record_block(block, size, from);
    else
        counting_add_allocation(heap_thread.wire, size);
}

ShadowBlock profshim_take_block(uintptr_t block, uint8_t *cell) { return shadow_take(block, cell); }

void profshim_put_block_back(uintptr_t block, uint8_t *cell, ShadowBlock taken) {
    shadow_set(cell, taken.size);
    if (taken.has_note)
        shadow_add_note(block, taken.note);
}
