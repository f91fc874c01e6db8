/* The slow paths of a block's callback. */
#include "client/shim/blocks/stays.h"

LIES_AT(CURSOR_LAST_BLOCKS, Cursor, last_blocks);
LIES_AT(CURSOR_LAST_MASK, Cursor, last_mask);
LIES_AT(CURSOR_LINKS, Cursor, jumps);
LIES_AT(LINKS_MASK, Links, mask);
LIES_AT(LINKS_FIRST, Links, first);
LIES_AT(LINK_FROM, Link, from);
LIES_AT(LINK_TO, Link, to);
LIES_AT(LINK_COUNT, Link, target);
LIES_AT(LINK_JUMP, Link, record);
LIES_AT(JUMP_LOOP, Jump, plain_loop);
LIES_AT(LOOP_STAY_SP, Loop, stay_sp);
LIES_AT(LOOP_JUMPS_BACK, Loop, jumps_back);
_Static_assert(sizeof(Link) == LINK_SIZE, "the assembly's LINK_SIZE");

void profshim_block_watched(const Jump *jump, uintptr_t sp);
void profshim_block_slowly(uintptr_t from, uintptr_t to, uintptr_t sp, uintptr_t frame_pointer);

enum { STEPS_PER_BLOCK = WIRE_RECORDS_PER_BLOCK(sizeof(WireAddress)) };

__attribute__((cold)) static bool lengthen_trace(Coverage *coverage) {
    Lane *lane = coverage->lane;
    Quiet quiet = quiet_begin();
    uint32_t count = lane->blocks->trace.count;
    WireAddress *steps = coverage->trace[count / STEPS_PER_BLOCK] =
        lane_reserve_record(lane, &lane->blocks->trace, sizeof *steps);
    while (steps && lane->blocks->trace.count < count + STEPS_PER_BLOCK)
        table_publish(&lane->blocks->trace);
    quiet_end(quiet);
    return steps;
}

static void trace(Coverage *coverage, const Block *block) {
    WireLane *wire = coverage->lane->wire;
    uint32_t index = PEEK(wire->trace_steps) % WIRE_TRACE_STEPS;
    if (unlikely(index >= coverage->lane->blocks->trace.count) &&
        (index > coverage->lane->blocks->trace.count || !lengthen_trace(coverage)))
        return;
    coverage->trace[index / STEPS_PER_BLOCK][index % STEPS_PER_BLOCK] = block->located;
    signal_fence();
    RAISE(wire->trace_steps, 1);
}

/* A signal handler that interrupts this has its jumps counted, but not followed. If it jumps away for good, the thread
 * is soon back at the same height. */
void profshim_block_watched(const Jump *jump, uintptr_t sp) {
    Coverage *coverage = block_cursor.coverage;
    if (unlikely(sp < coverage->busy_sp))
        return;
    coverage->busy_sp = sp;
    signal_fence();
    stays_note_jump(coverage, jump, sp);
    if (unlikely(coverage->is_tracing))
        trace(coverage, jump->to);
    signal_fence();
    coverage->busy_sp = 0;
}

void profshim_block_slowly(uintptr_t from, uintptr_t to, uintptr_t sp, uintptr_t frame_pointer) {
    bool is_first = !block_cursor.coverage;
    Quiet quiet;
    Coverage *coverage = cursor_enter(&(Hook){.key.hook = to, .sp = sp, .frame_pointer = frame_pointer}, &quiet);
    if (!coverage)
        return;
    *cursor_last_block(sp) = to;
    const Jump *jump = graph_link(coverage, is_first ? 0 : from, to);
    if (jump)
        machine_increment(&jump->wire->count);
    else
        coverage->region->header->uncounted_calls++;
    if (jump && graph_is_watched(coverage, jump))
        profshim_block_watched(jump, sp);
    cursor_leave(quiet);
}
