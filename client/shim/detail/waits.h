/* A lane's waits: the time that its thread spent off the cores, by node and by cause. */
#pragma once

#include "client/shim/lane.h"

/* About 40 microseconds. No shorter stretch between two hooks is worth asking the kernel about. */
enum { LONG_TICKS = 1 << 17 };

/* As a WireWaitKey, but with the process's own addresses. */
typedef WireWaitKey WaitKey;

/* Counts a wait that has just ended. */
void waits_add(Lane *lane, const WaitKey *key, uint64_t start_ticks, uint64_t end_ticks, uint32_t holder_tid);

/* Asks the kernel whether the thread was off the cores since the last hook. */
void waits_check(Lane *lane, uint64_t now);
/* The same, but only so that the next check starts from here. */
void waits_skip(Lane *lane, uint64_t now);

/* Now and then even after short stretches, or their brief waits would add up and be blamed on the next long one. */
static inline bool waits_need_check(const Lane *lane, uint64_t now) {
    return now - lane->last_ticks >= LONG_TICKS || now - lane->usage.ticks >= 32 * (uint64_t)LONG_TICKS;
}
