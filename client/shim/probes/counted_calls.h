/* The slow paths of counted functions' hooks. They find the call's counter, which is one for each function, call site
 * and caller in a lane, and leave it in the thread's table for the fast paths.
 *
 * `orders` are the region's, as they were before the function's state was read. */
#pragma once

#include "client/shim/probes/lane.h"

void counted_calls_enter(Lane *lane, const Hook *hook, Probe *probe, uint64_t orders);
/* `key.hook` is where the exit hook returns to. Now and then this takes the call of the hook out of the code. */
void counted_calls_exit(Lane *lane, CallKey key, bool is_patch, Probe *probe, uint64_t orders);
/* For one in many exits during a pause, which are as useless as a counted function's. In a quiet section. */
void counted_calls_exit_while_paused(const Region *region, CallKey key);

Probe *counted_calls_probe_of_exit(FrameRule *cache, CallKey key); /* may be NULL */
