/* A lane's ring of events. The shim never waits for room. */
#pragma once

#include "client/shim/probes/lane.h"

bool ring_publish(Lane *lane, const WireEvent *event); /* false if it is full */

static inline void ring_count_drop(Lane *lane) { RAISE(lane->wire->ring_dropped, 1); }

static inline bool ring_is_half_full(const Lane *lane) {
    return lane->ring.head - PEEK(lane->wire->ring_tail) > WIRE_RING_EVENTS / 2;
}
