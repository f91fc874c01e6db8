/* Begins and ends calls on a lane's shadow stack, timed or only counted, and decides which is which. */
#pragma once

#include "client/shim/lane.h"

enum { COUNTED_CALLS_PER_TIMED = 512 };

/* Begins a call of `node`, a child of the top frame's whose layout is known. */
void calls_begin(Lane *lane, Node *node, uintptr_t sp);
/* Begins a call beneath the top frame, finding its node first. */
void calls_begin_placed(Lane *lane, const Call *call);
/* Takes up a call that was counted before: a coroutine's, after `elapsed_ticks`, or an inherited one. */
void calls_resume(Lane *lane, const Call *call, uint64_t elapsed_ticks, bool is_inherited);

/* From now on the node's calls are counted, and only a few are timed. */
void calls_count_only(Lane *lane, Node *node);

void calls_end(Lane *lane);
/* Takes the top call off without ending it, and returns how long it has run. */
uint64_t calls_suspend(Lane *lane);

/* The root's stopwatch runs while the lane has a thread. */
void calls_start_lane(Lane *lane);
void calls_stop_lane(Lane *lane); /* ends all its calls */
