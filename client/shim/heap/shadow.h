/* The shadow: says for an address whether a known block starts there, how long it is, and where it was recorded.
 *
 * Each 16 bytes of the heap have a cell of one byte, in leaves that are mapped as the heap reaches them. Blocks that
 * start in the second 8 bytes have cells of their own, which cost nothing under an allocator that makes none. A block's
 * first cell holds its size, or says that the next seven do. Only the thread that has the block touches its cells, so
 * there is no lock. A forked child finds them all empty. */
#pragma once

#include "client/shim/core/system.h"

enum {
    SHADOW_ADDRESS_BITS = 47,
    SHADOW_LEAF_BITS = 26,
    SHADOW_LEAF_CELLS = 1 << (SHADOW_LEAF_BITS - 4),
    SHADOW_NOTE_GROUP_BITS = 11,
    SHADOW_NOTES_IN_GROUP = 8,
    SHADOW_LONG = 0x7f, /* any less is one more than the size */
    SHADOW_HAS_NOTE = 0x80,
};

typedef struct {
    uint8_t cells[2][SHADOW_LEAF_CELLS + 64];
    _Atomic uint32_t notes[1 << (SHADOW_LEAF_BITS - SHADOW_NOTE_GROUP_BITS)][SHADOW_NOTES_IN_GROUP];
} ShadowLeaf;

typedef struct {
    uint32_t site : 22, picks : 2; /* an index in the heap's list; as for sampler_weight() */
} ShadowNote;

typedef struct {
    uint64_t size;
    bool has_note;
    ShadowNote note;
} ShadowBlock;

typedef uint64_t __attribute__((aligned(1), may_alias)) ShadowWord;

extern __attribute__((visibility("hidden"))) _Atomic(void *) *shadow_leaves;

bool shadow_prepare(void);                 /* in a quiet section */
uint8_t *shadow_add_leaf(uintptr_t block); /* returns its cell, or NULL */

/* NULL if no block near it was ever known. */
static inline uint8_t *shadow_cell(uintptr_t block) {
    ShadowLeaf *leaf = likely(!(block >> SHADOW_ADDRESS_BITS)) ? PEEK(shadow_leaves[block >> SHADOW_LEAF_BITS]) : NULL;
    return likely(leaf) ? &leaf->cells[block >> 3 & 1][block >> 4 & (SHADOW_LEAF_CELLS - 1)] : NULL;
}

static inline void shadow_set(uint8_t *cell, uint64_t size) {
    if (size + 1 < SHADOW_LONG)
        *cell = (uint8_t)(size + 1);
    else
        *(ShadowWord *)cell = size << 8 | SHADOW_LONG;
}

/* Returns the size. */
static inline uint64_t shadow_clear(uint8_t *cell) {
    uint64_t code = *cell & SHADOW_LONG;
    if (code < SHADOW_LONG) {
        *cell = 0;
        return code - 1;
    }
    uint64_t size = *(ShadowWord *)cell >> 8;
    *(ShadowWord *)cell = 0;
    return size;
}

bool shadow_add_note(uintptr_t block, ShadowNote note);  /* after shadow_set(); false if there is no room */
ShadowBlock shadow_take(uintptr_t block, uint8_t *cell); /* clears the cell and the note of a known block */
