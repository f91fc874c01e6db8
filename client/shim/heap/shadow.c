/* Samples are few, so a group of neighbouring blocks shares a few notes. Where those are taken, as when every
 * allocation is recorded, the note goes in a second kind of leaf, which has one for each cell. */
#include "client/shim/heap/shadow.h"

#include "client/shim/heap/state.h"

#include <sys/mman.h>

enum { LEAVES = 1 << (SHADOW_ADDRESS_BITS - SHADOW_LEAF_BITS), PLACE_BITS = SHADOW_NOTE_GROUP_BITS - 3 };

typedef struct {
    uint32_t notes[2][SHADOW_LEAF_CELLS];
} DenseLeaf;

_Atomic(void *) *shadow_leaves;
static _Atomic(void *) *_Atomic dense_leaves;

/* A child inherits it, and so uses its parent's leaves again. */
static void *map_list(void) {
    void *list = memory_map(LEAVES * sizeof(void *));
    if (list) {
        system_call(SYS_madvise, list, LEAVES * sizeof(void *), MADV_NOHUGEPAGE);
        system_call(SYS_madvise, list, LEAVES * sizeof(void *), MADV_DONTDUMP);
    }
    return list;
}

bool shadow_prepare(void) { return (shadow_leaves = map_list()); }

static void add_leaf(uintptr_t block, bool is_dense) {
    if (heap_page.lacks_memory)
        return;
    Quiet quiet = quiet_begin();
    if (heap_lock()) {
        if (is_dense && !dense_leaves)
            dense_leaves = map_list();
        _Atomic(void *) *list = is_dense ? dense_leaves : shadow_leaves;
        size_t index = block >> SHADOW_LEAF_BITS;
        if (list && !list[index])
            list[index] = heap_map_sparse(is_dense ? sizeof(DenseLeaf) : sizeof(ShadowLeaf));
        if (!list || !list[index])
            heap_note_lack_of_memory();
        heap_unlock();
    }
    quiet_end(quiet);
}

__attribute__((cold, noinline)) uint8_t *shadow_add_leaf(uintptr_t block) {
    if (!(block >> SHADOW_ADDRESS_BITS))
        add_leaf(block, false);
    return shadow_cell(block);
}

static _Atomic uint32_t *group_of(uintptr_t block) {
    ShadowLeaf *leaf = PEEK(shadow_leaves[block >> SHADOW_LEAF_BITS]);
    return leaf->notes[(block & ((1 << SHADOW_LEAF_BITS) - 1)) >> SHADOW_NOTE_GROUP_BITS];
}

static uint32_t place_in_group(uintptr_t block) { return block >> 3 & ((1 << PLACE_BITS) - 1); }

static uint32_t *dense_note(uintptr_t block) {
    DenseLeaf *leaf = dense_leaves ? PEEK(dense_leaves[block >> SHADOW_LEAF_BITS]) : NULL;
    return leaf ? &leaf->notes[block >> 3 & 1][block >> 4 & (SHADOW_LEAF_CELLS - 1)] : NULL;
}

/* Never 0. */
static uint32_t pack(uintptr_t block, ShadowNote note) {
    return ((uint32_t)note.site << 2 | (note.picks + 1U)) << PLACE_BITS | place_in_group(block);
}

static bool store_note(uintptr_t block, uint32_t packed) {
    _Atomic uint32_t *group = group_of(block);
    for (int i = 0; i < SHADOW_NOTES_IN_GROUP; i++)
        if (!PEEK(group[i]) && atomic_compare_exchange_strong(&group[i], &(uint32_t){0}, packed))
            return true;
    if (!dense_note(block))
        add_leaf(block, true);
    uint32_t *dense = dense_note(block);
    return dense && (*dense = packed);
}

bool shadow_add_note(uintptr_t block, ShadowNote note) {
    bool is_stored = store_note(block, pack(block, note));
    if (is_stored)
        *shadow_cell(block) |= SHADOW_HAS_NOTE;
    return is_stored;
}

static uint32_t take_note(uintptr_t block) {
    _Atomic uint32_t *group = group_of(block);
    for (int i = 0; i < SHADOW_NOTES_IN_GROUP; i++) {
        uint32_t packed = PEEK(group[i]);
        if (packed && (packed & ((1 << PLACE_BITS) - 1)) == place_in_group(block)) {
            POKE(group[i], 0);
            return packed;
        }
    }
    uint32_t *dense = dense_note(block), packed = dense ? *dense : 0;
    if (packed)
        *dense = 0;
    return packed;
}

ShadowBlock shadow_take(uintptr_t block, uint8_t *cell) {
    uint32_t note = *cell & SHADOW_HAS_NOTE ? take_note(block) >> PLACE_BITS : 0;
    return (ShadowBlock){shadow_clear(cell), note != 0, {note >> 2, (note - 1) & 3}};
}
