/* Gives each thread a lane, a signal handler that interrupts a hook a nested one, and a child its parent's open calls.
 */
#pragma once

#include "client/shim/calls.h"
#include "client/shim/process.h"

extern THREAD_LOCAL Door thread_door;

/* An odd value that is no generation is there for a moment, while a hook that has lost the gate gives it back. */
static inline bool gate_is_held(uintptr_t gate) { return gate % 2 == 0 || gate > process_last_generation; }

/* A hook's hold on a lane. */
typedef struct {
    Door *door; /* NULL if the hook is to do nothing */
    uintptr_t generation;
} Admission;

/* For a hook that found the thread's gate shut. */
Admission threads_admit(const Hook *hook, bool is_entry);

void threads_publish_name(Lane *lane); /* in a quiet section */
void threads_stop_timing(void);        /* this thread can no longer read a clock */

/* For a quiet section outside any hook: turns away the hooks of the libc functions that the program has replaced. */
static inline void threads_shut_gate(void) {
    if (!gate_is_held(thread_door.gate))
        thread_door.gate = GATE_CATCH_UP;
}

static inline void door_leave(Door *door, uintptr_t generation) {
    POKE(door->lane->wire->position, door->lane->top->position);
    signal_fence();
    door->gate = generation;
}

/* For a hook that has entered. If this is true, it has left again. */
static inline bool door_shuts_for_pause(Door *door) {
    if (likely(!PEEK(*door->lane->is_paused)))
        return false;
    calls_freeze(lane_follow_stack(door->lane));
    door_leave(door, GATE_PAUSED);
    return true;
}
