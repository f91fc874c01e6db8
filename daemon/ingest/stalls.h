/* The one call in a million of a counted function that blocks, which is known only from the sampler. */
#pragma once

#include "daemon/ingest/harvest.h"
#include "schema/store/calls.h"

/* Call these in this order. The first returns where the lane's new stalls begin; its arrays may be NULL. */
guint stalls_find(const Harvest *harvest, HarvestedLane *lane, const GArray *events, const GArray *standstills);
void stalls_add_inside(const Harvest *harvest, HarvestedLane *lane, const WireEvent *event, KeptCall *call);
void stalls_keep(const Harvest *harvest, HarvestedLane *lane, guint first_new); /* each as a call of its own */
