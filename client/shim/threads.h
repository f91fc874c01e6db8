/* Gives each thread a lane, a signal handler that interrupts a hook a nested one, and a child its parent's open calls.
 */
#pragma once

#include "client/shim/lane.h"

extern THREAD_LOCAL Door thread_door;

/* A hook's hold on a lane. */
typedef struct {
    Door *door; /* NULL if the hook is to do nothing */
    uintptr_t generation;
} Admission;

/* For a hook that found the thread's gate shut. */
Admission threads_admit(const Hook *hook, bool is_entry);

/* For a quiet section outside any hook: turns away the hooks of the libc functions that the program has replaced. */
static inline void threads_shut_gate(void) {
    if (thread_door.gate % 2)
        thread_door.gate = GATE_CATCH_UP;
}

static inline Lane *door_enter(Door *door, uintptr_t sp) {
    door->gate = sp;
    signal_fence();
    Lane *lane = lane_follow_stack(door->lane);
    POKE(lane->wire->position, lane->top->position | UINT64_C(1) << 56);
    return lane;
}

static inline void door_leave(Door *door, uintptr_t generation) {
    POKE(door->lane->wire->position, door->lane->top->position);
    signal_fence();
    door->gate = generation;
}
