/* The blocks and jumps that a thread has met, and the loops that they form.
 *
 * Each block remembers from which it was first reached. A jump to one of those ancestors closes a loop, whose members
 * are the blocks that are known to lead to such a jump. Jumps into a header and out of a loop are watched. */
#pragma once

#include "client/shim/blocks/cursor.h"

typedef struct Stay {
    uintptr_t sp;
    WireOpenStay *wire;
    struct Stay *outer; /* of the same loop in a caller; or the next spare one */
    bool has_exited;
} Stay;

typedef struct Loop {
    uintptr_t stay_sp; /* at which a jump back only has to be counted; otherwise 0 */
    _Atomic uint64_t *jumps_back;
    struct Block *header;
    struct Loop *previous;
    Stay *innermost, *spare;
    struct Ending *endings;
    uintptr_t entry_sp;
    bool has_unseen_start; /* a stay may have begun in another process, or during a pause */
} Loop;

typedef struct Membership {
    Loop *loop;
    struct Membership *next;
} Membership;

typedef struct Jump {
    const Loop *plain_loop;  /* the one that it goes round, if it leaves no other */
    struct Block *from, *to; /* `from` is NULL at a function's entry */
    struct Jump *next_in, *next_out;
    WireJump *wire;
    unsigned epoch; /* of `wire` */
    bool goes_back;
} Jump;

typedef struct Block {
    uintptr_t address;
    WireAddress located;
    unsigned epoch; /* of `located` */
    uint32_t depth;
    struct Block *parent, *next_to_mark;
    Jump *in, *out;
    Loop *loop; /* that it is the header of */
    Membership *memberships;
    bool is_entry;
} Block;

/* Both need a quiet section, and are NULL or 0 if memory is refused. `from` is 0 if it is not known. */
Jump *graph_link(Coverage *coverage, uintptr_t from, uintptr_t to);
WireAddress graph_locate(Coverage *coverage, Block *block);

bool graph_is_watched(const Coverage *coverage, const Jump *jump);

static inline bool graph_is_member(const Block *block, const Loop *loop) {
    const Membership *membership = block->memberships;
    while (membership && membership->loop != loop)
        membership = membership->next;
    return membership;
}
