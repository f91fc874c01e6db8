/* Tells a lane's estimate what the kernel's samples saw of its thread. */
#pragma once

#include "daemon/attribute/hooked_stacks.h"
#include "daemon/ingest/sightings.h"

void witness_tell(const HookedStacks *stacks, const BatchEntry *entry, double preempted_per_running, FrameList list,
                  Sightings *sightings);
