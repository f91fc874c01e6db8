/* Begins and ends calls on a lane's shadow stack, timed or only counted, and decides which is which. */
#pragma once

#include "client/shim/lane.h"

/* Begins a call of `node`, a child of the top frame's whose layout is known. */
void calls_begin(Lane *lane, Node *node, uintptr_t sp);
/* Begins a call beneath the top frame, finding its node first. */
void calls_begin_placed(Lane *lane, const Call *call);
/* Takes up a call that was counted before: a coroutine's, after `elapsed_ticks`, or an inherited one. */
void calls_resume(Lane *lane, const Call *call, uint64_t elapsed_ticks, bool has_no_duration);

/* From now on the node's calls are counted, and only a few are timed. */
void calls_count_only(Lane *lane, Node *node);

/* The opposite, for the top call's function. Returns whether that call is timed. */
bool calls_keep_timing(Lane *lane);

void calls_end(Lane *lane);
void calls_abandon(Lane *lane); /* ends a call that did not return */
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

/* From now on the lane only counts. The time that follows goes to the calls that stay open. */
void calls_stop_timing(Lane *lane);

/* The root's stopwatch runs while the lane has a thread. */
void calls_start_lane(Lane *lane);
void calls_stop_lane(Lane *lane); /* ends all its calls */
