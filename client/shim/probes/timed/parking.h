/* Parking: keeps the open calls of the stacks that a thread has switched away from, until it comes back to one.
 * A parked stack may also be a dead one, which is forgotten when its addresses are used again. */
#pragma once

#include "client/shim/probes/lane.h"

/* Moves the frames from `base` to the top off the shadow stack. */
void parking_park(Lane *lane, const Frame *base);
/* If `call` is made from a parked stack, nearer than `gap_to_top`, puts that stack back on the shadow stack. */
void parking_resume_caller(Lane *lane, const Call *call, uintptr_t gap_to_top);
/* If a parked call has this frame, puts its stack back and returns true. */
bool parking_resume_frame(Lane *lane, uintptr_t slot, uintptr_t returns_to);
/* If the call that is ending is on a parked stack, puts that stack back and returns true. */
bool parking_resume_ending(Lane *lane, uintptr_t function, uintptr_t slot);

/* These need a quiet section. */
void parking_clear(Lane *lane);
void parking_inherit(Lane *lane, const Lane *ancestor);
