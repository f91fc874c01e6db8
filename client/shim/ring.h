/* A lane's ring of events, and the choice of the calls that are worth one. The shim never waits for room. */
#pragma once

#include "client/shim/lane.h"

/* A full ring drops the event and counts it. */
bool ring_publish(Lane *lane, const WireEvent *event);
/* Publishes a finished call if it is among its function's slowest, or its lot falls into the even sample. */
void ring_offer_call(Lane *lane, const Node *node, uint64_t start_ticks, uint64_t duration_ticks);
