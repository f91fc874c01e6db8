/* A thread's way into what it counts inside functions. All of that is apart from its lane's tree and has no gate, so
 * a signal handler may use it in the middle of a hook. It changes shape only in quiet sections. */
#pragma once

#include "client/shim/blocks/links.h"
#include "client/shim/blocks/tables.h"
#include "schema/wire/code.h"

enum { TRACE_BLOCKS = WIRE_TRACE_STEPS / WIRE_RECORDS_PER_BLOCK(sizeof(WireAddress)) + 1 };

/* It goes with a lane, but a forked child takes it along, so as not to meet its loops anew from the middle. */
typedef struct Coverage {
    Lane *lane;
    Region *region;
    unsigned epoch; /* rises with each new lane */
    unsigned unloads_seen;
    bool is_tracing, was_paused;
    uintptr_t busy_sp; /* of a callback that is following a watched jump, or 0 */
    uintptr_t *last_blocks;
    uint32_t last_mask;
    LinkTable blocks, jumps, choices, values;
    struct Loop *newest_loop;
    WireAddress *trace[TRACE_BLOCKS];
    Arena arena;
} Coverage;

typedef struct {
    uintptr_t *last_blocks; /* by stack pointer: the block that last ran there */
    uint32_t last_mask;
    const Links *jumps, *choices, *values;
    Coverage *coverage;
} Cursor;

extern THREAD_LOCAL Cursor block_cursor;

static inline uintptr_t *cursor_last_block(uintptr_t sp) {
    return &block_cursor.last_blocks[(uint32_t)sp >> 4 & block_cursor.last_mask];
}

/* For a callback's slow path. If it is not NULL, a quiet section has begun, which cursor_leave() ends. */
Coverage *cursor_enter(const Hook *hook, Quiet *quiet);
void cursor_leave(Quiet quiet);
