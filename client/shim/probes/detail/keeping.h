/* Chooses the finished calls that are worth keeping, and reports each with its tags and with what ran inside it. */
#pragma once

#include "client/shim/probes/lane.h"

void keeping_consider(Lane *lane, const Frame *frame, uint64_t ticks, uint32_t lot);
void keeping_start_again(Lane *lane); /* later calls no longer have to beat the earlier ones */

/* `frame` is the timed call that has just ended. */
static inline void keeping_offer(Lane *lane, const Frame *frame, uint64_t ticks) {
    const Function *function = frame->node->function;
    uint32_t lot = lane_random(lane);
    if (unlikely(lowest_would_admit(&function->slow_rank, slow_rank_of(ticks)) ||
                 lowest_would_admit(&function->lots, lot) || lane->waits.last_long_ticks > frame->start_ticks ||
                 lane->keeps_all || frame->start_ticks + ticks > function->ranks_end_ticks))
        keeping_consider(lane, frame, ticks, lot);
}

/* Until profd has said, any function may be one whose calls are all to be kept. */
static inline bool keeping_wants_all(const Lane *lane, const Function *function) {
    uint32_t advice = PEEK(function->wire->advice);
    return lane->keeps_all && (advice == WIRE_KEEP_ALL || advice == WIRE_UNADVISED);
}
