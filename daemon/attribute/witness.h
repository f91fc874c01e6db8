/* Tells a lane's estimate what the kernel's samples saw of its thread. */
#pragma once

#include "daemon/ingest/sightings.h"
#include "daemon/attribute/hooked_stacks.h"

void witness_tell(const Ledger *ledger, const TallyEntry *entry, FrameList list, Sightings *sightings);
