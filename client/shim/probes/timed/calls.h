/* Begins and ends timed calls on a lane's shadow stack. In a lane that only counts, the clock stands still. */
#pragma once

#include "client/shim/probes/lane.h"

/* Begins a call of `node`, whose layout is known. Finding its callers has taken `extra_ticks`. */
void calls_begin(Lane *lane, Node *node, uintptr_t sp, uint64_t extra_ticks);
/* The same beneath `caller`, the top frame's node or a counted call's beneath that, finding its own node first. */
void calls_begin_placed(Lane *lane, Node *caller, const Call *call, uint64_t extra_ticks);
/* Takes up a call that was counted before: a coroutine's, after `elapsed_ticks`, or an inherited one. */
void calls_resume(Lane *lane, const Call *call, uint64_t elapsed_ticks, bool has_no_duration);

void calls_end(Lane *lane);
void calls_abandon(Lane *lane); /* ends a call that did not return */

/* Patched calls share a slot only if one has ended by jumping to the other. */
static inline bool calls_top_is_tail_call(const Lane *lane) {
    const Frame *top = lane->top;
    return top != lane->frames && unlikely(top[-1].slot == top->slot) && node_is_patched(top->node);
}

static inline void calls_end_with_tail_callers(Lane *lane) {
    while (calls_top_is_tail_call(lane)) {
        lane->top[-1].has_no_duration |= lane->top->has_no_duration;
        calls_end(lane);
    }
    calls_end(lane);
}

/* An open call of a function that is now counted may never see its exit. It is let go, with no duration, as soon as it
 * is the top one. */
static inline void calls_drop_counted(Lane *lane) {
    while (unlikely(!probe_is_timed(lane->top->node->probe)) && lane->top != lane->frames) {
        lane->top->has_no_duration = true;
        calls_end_with_tail_callers(lane);
    }
}

/* Takes the top call off without ending it, and returns how long it has run. */
uint64_t calls_suspend(Lane *lane);

uint64_t calls_innermost_start(const Lane *lane); /* of a timed call; 0 if there is none */

/* Between hooks: books any sleep since the last one, and returns the time. */
uint64_t calls_end_stretch(Lane *lane);
/* The same, if the time up to `now` is accounted for otherwise. */
void calls_skip_stretch(Lane *lane, uint64_t now);

/* For a pause. The calls stay open, but their time does not run. */
void calls_freeze(Lane *lane);
void calls_thaw(Lane *lane);
/* Freezes the lane as of its last hook, and lets go of its open calls with no duration. */
void calls_forget_open(Lane *lane);

/* From now on the lane only counts. The time that follows goes to the calls that stay open. */
void calls_stop_timing(Lane *lane);

/* The root's stopwatch runs while the lane has a thread. */
void calls_start_lane(Lane *lane);
void calls_stop_lane(Lane *lane); /* ends all its calls */
