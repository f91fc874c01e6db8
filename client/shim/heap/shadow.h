/* The shadow: says for an address whether a known block starts there, how long it is, and where it was recorded.
 *
 * Each 16 bytes of the heap have a cell of one byte, in leaves that are mapped as the heap reaches them. Blocks that
 * start in the second 8 bytes have cells of their own, which cost nothing under an allocator that makes none. A block's
 * first cell holds its size, or says that digits of it follow. No digit looks like a first cell, since an allocator
 * that is built on another frees addresses inside that one's blocks. Only the thread that has the block touches its
 * cells, so there is no lock. A forked child finds them all empty. */
#pragma once

#include "client/shim/core/system.h"

enum {
    SHADOW_ADDRESS_BITS = 47,
    SHADOW_LEAF_BITS = 26,
    SHADOW_LEAF_CELLS = 1 << (SHADOW_LEAF_BITS - 4),
    SHADOW_NOTE_GROUP_BITS = 11,
    SHADOW_NOTES_IN_GROUP = 8,
    SHADOW_HAS_NOTE = 1, /* a first cell's lowest bit. The others hold one more than the size, or SHADOW_LONG. */
    SHADOW_DIGIT_BITS = 5,
    SHADOW_DIGIT_0 = 256 - (1 << SHADOW_DIGIT_BITS),
    SHADOW_LONG = SHADOW_DIGIT_0 / 2 - 1,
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

extern __attribute__((visibility("hidden"))) _Atomic(void *) *shadow_leaves;

bool shadow_prepare(void);                 /* in a quiet section */
uint8_t *shadow_add_leaf(uintptr_t block); /* returns its cell, or NULL */

/* NULL if no block near it was ever known. */
static inline uint8_t *shadow_cell(uintptr_t block) {
    ShadowLeaf *leaf = likely(!(block >> SHADOW_ADDRESS_BITS)) ? PEEK(shadow_leaves[block >> SHADOW_LEAF_BITS]) : NULL;
    if (unlikely(!leaf))
        return NULL;
    uint8_t *cell = leaf->cells[0] + (-(block >> 3 & 1) & sizeof *leaf->cells) + (block >> 4 & (SHADOW_LEAF_CELLS - 1));
    __asm__("" : "+r"(cell)); /* or gcc works it out again for each use */
    if (!cell)
        __builtin_unreachable();
    return cell;
}

static inline bool shadow_starts_block(const uint8_t *cell) { return cell && *cell && *cell < SHADOW_DIGIT_0; }

/* Where the block starts that a cell which is not empty belongs to. */
static inline uintptr_t shadow_start_of(uintptr_t address, const uint8_t *cell) {
    for (; *cell >= SHADOW_DIGIT_0; cell--)
        address -= 16;
    return address;
}

/* The lowest digit comes first, and an empty cell last. A long block has room for all that. */
static inline void shadow_set(uint8_t *cell, uint64_t size) {
    if (likely(size + 1 < SHADOW_LONG)) {
        *cell = (uint8_t)((size + 1) << 1);
        return;
    }
    *cell++ = SHADOW_LONG << 1;
    do
        *cell++ = (uint8_t)(size | SHADOW_DIGIT_0);
    while (size >>= SHADOW_DIGIT_BITS);
    *cell = 0;
}

/* Returns the size. */
static inline uint64_t shadow_clear(uint8_t *cell) {
    uint64_t code = *cell >> 1, size = 0;
    *cell++ = 0;
    if (likely(code < SHADOW_LONG))
        return code - 1;
    for (unsigned shift = 0; *cell >= SHADOW_DIGIT_0; shift += SHADOW_DIGIT_BITS) {
        size |= (uint64_t)(*cell - SHADOW_DIGIT_0) << shift;
        *cell++ = 0;
    }
    return size;
}

bool shadow_add_note(uintptr_t block, ShadowNote note);  /* after shadow_set(); false if there is no room */
ShadowBlock shadow_take(uintptr_t block, uint8_t *cell); /* clears the cell and the note of a known block */
