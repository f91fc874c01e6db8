/* Gives each thread a lane, a signal handler that interrupts a hook a nested one, and a child its parent's open calls.
 */
#pragma once

#include "client/shim/probes/process.h"
#include "client/shim/probes/timed/calls.h"

extern THREAD_LOCAL Door thread_door;

static inline bool gate_is_held(uintptr_t gate) { return gate % 2 == 0; }

/* A hook's hold on a lane. */
typedef struct {
    Door *door; /* NULL if the hook is to do nothing */
    uintptr_t generation;
} Admission;

/* For a hook that found the thread's gate shut. */
Admission threads_admit(const Hook *hook, bool is_entry);

/* Before a jump from a signal handler: gives up the hooks that it had interrupted, if the jump leaves them. */
void threads_note_jump(const Hook *jumper, const Hook *target);

void threads_publish_name(Lane *lane); /* in a quiet section */
void threads_stop_timing(void);        /* this thread can no longer read a clock */

/* For a quiet section outside any hook: turns away the hooks of the libc functions that the program has replaced. */
static inline void threads_shut_gate(void) {
    if (!gate_is_held(thread_door.gate))
        thread_door.gate = GATE_CATCH_UP;
}

static inline void door_leave(Door *door, uintptr_t generation) {
    Lane *lane = door->lane;
    calls_drop_counted(lane);
    if (door == &thread_door)
        thread_counts = lane->counted_hooks.table && !lane->is_frozen ? lane->counted_hooks.table : count_table_empty;
    atomic_store_explicit(&lane->is_in_hook, false, memory_order_release); /* pairs with is_awaited() in patches.c */
    signal_fence();
    door->gate = generation;
}

/* For a hook that has entered. If this is true, it has left again. */
static inline bool door_shuts_for_pause(Door *door) {
    if (likely(!wire_is_paused(door->lane->header)))
        return false;
    calls_freeze(lane_follow_stack(door->lane));
    door_leave(door, GATE_PAUSED);
    return true;
}

/* As threads_admit(), but quick while the way is clear. Only a signal handler can race for the gate. */
__attribute__((always_inline)) static inline Admission threads_enter(const Hook *hook, bool is_entry) {
    uintptr_t generation = PEEK(process_page.generation), found = generation;
    if (likely(!quiet_depth))
        found = machine_swap_if(&thread_door.gate, generation, hook->sp);
    if (unlikely(found != generation || quiet_depth))
        return threads_admit(hook, is_entry);
    POKE(lane_follow_stack(thread_door.lane)->is_in_hook, true);
    signal_fence();
    return unlikely(door_shuts_for_pause(&thread_door)) ? (Admission){0} : (Admission){&thread_door, generation};
}
