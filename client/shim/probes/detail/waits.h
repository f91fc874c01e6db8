/* A lane's waits: the time that its thread spent off the cores, by node and by cause. */
#pragma once

#include "client/shim/probes/lane.h"

enum {
    LONG_STRETCH_NS = 44000, /* no shorter stretch between two hooks is worth asking the kernel about */
    STALL_NS = 32 * LONG_STRETCH_NS,
};

/* Counts a wait that has just ended. */
void waits_add(Lane *lane, const WireWaitKey *key, uint64_t start_ticks, uint64_t end_ticks, uint32_t holder_tid);

/* Asks the kernel whether the thread was off the cores in this node, since the hook before this one. */
void waits_check(Lane *lane, const Node *node, uint64_t since, uint64_t now);
/* The same, but only so that the next check starts from here. */
void waits_skip(Lane *lane, uint64_t now);

/* Now and then even after short stretches, or their brief waits would add up and be blamed on the next long one. */
static inline bool waits_need_check(const Lane *lane, uint64_t now) {
    return now - lane->last_ticks >= lane_ticks_in(lane, LONG_STRETCH_NS) ||
           now - lane->waits.usage.ticks >= lane_ticks_in(lane, STALL_NS);
}

void waits_start_again(Lane *lane); /* later waits no longer have to beat the earlier ones */
