/* Each passes its arguments on, whatever they are, and calls nothing but the original and the shim's `profshim_`
 * functions. profd leaves them out of a sampled stack by that. */
#include "client/shim/heap/wrappers.h"

#include "client/shim/heap/counting.h"
#include "client/shim/heap/mappings.h"

#include <sys/mman.h>

#define WRAPPER __attribute__((section("profshim_heap"), aligned(64))) static uintptr_t
#define PART_OF_WRAPPER __attribute__((always_inline)) static inline
#define OWN_FRAME ((const WrapperFrame *)__builtin_frame_address(0))
/* Keeps the call before it from becoming a jump, which would take the wrapper off the stack. */
#define STAY_ON_STACK() signal_fence()

typedef uintptr_t Word;
typedef Word Original(Word, Word, Word, Word, Word);

WRAPPER profshim_heap_malloc(Word size, Word b, Word c, Word d, Word e, Original *original) {
    counting_expect_block();
    Word block = original(size, b, c, d, e);
    counting_note_block(block, size, OWN_FRAME);
    return block;
}

WRAPPER profshim_heap_memalign(Word alignment, Word size, Word c, Word d, Word e, Original *original) {
    counting_expect_block();
    Word block = original(alignment, size, c, d, e);
    counting_note_block(block, size, OWN_FRAME);
    return block;
}

WRAPPER profshim_heap_calloc(Word count, Word size, Word c, Word d, Word e, Original *original) {
    counting_expect_block();
    Word block = original(count, size, c, d, e);
    counting_note_block(block, count * size, OWN_FRAME);
    return block;
}

WRAPPER profshim_heap_posix_memalign(Word result, Word alignment, Word size, Word d, Word e, Original *original) {
    counting_expect_block();
    Word failure = original(result, alignment, size, d, e);
    if (!(int)failure)
        counting_note_block(*(const Word *)result, size, OWN_FRAME);
    return failure;
}

/* A block that may be about to move. It leaves the shadow first, since another thread may then get its place. */
typedef struct {
    Word block, generation;
    uint8_t *cell; /* NULL if the block is unknown */
    ShadowBlock taken;
    bool is_latest;
} Resizing;

PART_OF_WRAPPER Resizing begin_resizing(Word block) {
    uint8_t *cell = counting_known_cell(block);
    ShadowBlock taken = !cell                     ? (ShadowBlock){0}
                        : *cell & SHADOW_HAS_NOTE ? profshim_take_block(block, cell)
                                                  : (ShadowBlock){.size = shadow_clear(cell)};
    bool is_latest = block == heap_thread.latest_block;
    counting_expect_block();
    return (Resizing){block, heap_thread.generation, cell, taken, is_latest};
}

/* Without a new block the old one stays, unless size 0 has freed it. A child that a handler forked never knew it. */
PART_OF_WRAPPER void end_resizing(Resizing old, Word block, Word size, const WrapperFrame *from) {
    if (old.cell && old.generation == PEEK(heap_page.generation)) {
        if (block || !size)
            profshim_count_free(old.taken, old.is_latest);
        else
            profshim_put_block_back(old.block, old.cell, old.taken);
    }
    counting_note_block(block, size, from);
}

WRAPPER profshim_heap_realloc(Word old, Word size, Word c, Word d, Word e, Original *original) {
    Resizing resizing = begin_resizing(old);
    Word block = original(old, size, c, d, e);
    end_resizing(resizing, block, size, OWN_FRAME);
    return block;
}

WRAPPER profshim_heap_reallocarray(Word old, Word count, Word size, Word d, Word e, Original *original) {
    Resizing resizing = begin_resizing(old);
    Word block = original(old, count, size, d, e), product;
    end_resizing(resizing, block, __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product, OWN_FRAME);
    return block;
}

/* jemalloc's. It never moves the block, and returns the room that it now has. */
WRAPPER profshim_heap_xallocx(Word block, Word size, Word extra, Word flags, Word e, Original *original) {
    Resizing resizing = begin_resizing(block);
    Word room = original(block, size, extra, flags, e);
    Word got = room < size ? size : room - size < extra ? room : size + extra;
    end_resizing(resizing, room < size ? 0 : block, got, OWN_FRAME);
    return room;
}

/* No way to free has more than three arguments. With the others' registers to spare, the usual case needs no frame. */
typedef Word OriginalFree(Word, Word, Word);

__attribute__((noinline)) WRAPPER profshim_heap_free_slowly(Word block, Word b, Word c, OriginalFree *original) {
    profshim_note_free(block);
    return original(block, b, c);
}

WRAPPER profshim_heap_free(Word block, Word b, Word c, Word d, Word e, OriginalFree *original) {
    (void)d, (void)e;
    return likely(counting_note_free_quickly(block)) ? original(block, b, c)
                                                     : profshim_heap_free_slowly(block, b, c, original);
}

WRAPPER profshim_heap_mmap(Word hint, Word size, Word rights, Word flags, Word fd,
                           Word (*original)(Word, Word, Word, Word, Word, Word), Word offset) {
    Word start = original(hint, size, rights, flags, fd, offset);
    if (start != (Word)MAP_FAILED)
        profshim_note_mapping(start, size, flags & MAP_ANONYMOUS, OWN_FRAME);
    return start;
}

WRAPPER profshim_heap_mremap(Word old, Word old_size, Word size, Word flags, Word wanted, Word (*original)(Word, ...)) {
    WireHeapSite *site = profshim_note_unmapping(old, old_size);
    Word start = original(old, old_size, size, flags, wanted);
    if (site && (start == (Word)MAP_FAILED || flags & MREMAP_DONTUNMAP))
        profshim_undo_unmapping(old, old_size, site);
    if (start != (Word)MAP_FAILED)
        profshim_note_mapping(start, size, site, OWN_FRAME);
    return start;
}

WRAPPER profshim_heap_munmap(Word start, Word size, Word c, Word d, Word e, Original *original) {
    profshim_note_unmapping(start, size);
    Word result = original(start, size, c, d, e);
    STAY_ON_STACK();
    return result;
}

#define ANY(wrapper) ((void (*)(void))(wrapper))

void (*const heap_wrappers[WRAP_KINDS])(void) = {
    [WRAP_MALLOC] = ANY(profshim_heap_malloc),   [WRAP_MEMALIGN] = ANY(profshim_heap_memalign),
    [WRAP_CALLOC] = ANY(profshim_heap_calloc),   [WRAP_POSIX_MEMALIGN] = ANY(profshim_heap_posix_memalign),
    [WRAP_REALLOC] = ANY(profshim_heap_realloc), [WRAP_REALLOCARRAY] = ANY(profshim_heap_reallocarray),
    [WRAP_XALLOCX] = ANY(profshim_heap_xallocx), [WRAP_FREE] = ANY(profshim_heap_free),
    [WRAP_MMAP] = ANY(profshim_heap_mmap),       [WRAP_MREMAP] = ANY(profshim_heap_mremap),
    [WRAP_MUNMAP] = ANY(profshim_heap_munmap),
};
