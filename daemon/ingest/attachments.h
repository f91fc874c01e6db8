/* Reads the events that come before a call's own: what ran inside it, and its tags. */
#pragma once

#include "daemon/ingest/harvest.h"
#include "schema/store/calls.h"

void attachments_read(const Harvest *harvest, HarvestedLane *lane, const WireEvent *events, size_t count,
                      KeptCall *call);
