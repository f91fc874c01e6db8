/* Flow: turns the jumps that a run's lanes have counted into counts of blocks, lines, branches, loops and calls.
 * The storer's thread only. */
#pragma once

#include "daemon/ingest/harvest.h"

void flow_harvest(const Harvest *harvest, HarvestedLane *lane);
void flow_finish(const Harvest *harvest); /* after all of a process's lanes */
