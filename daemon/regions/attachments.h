/* Reads the events that come before a call's own: what ran inside it, and its tags. */
#pragma once

#include "daemon/regions/collect.h"
#include "schema/model/calls.h"

void attachments_read(const Collection *collection, CollectedLane *lane, const WireEvent *events, size_t count,
                      KeptCall *call);
