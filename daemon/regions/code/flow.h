/* Flow: turns the jumps that a run's lanes have counted into counts of blocks, lines, branches, loops and calls.
 * The storer's thread only. */
#pragma once

#include "daemon/regions/collect.h"

void flow_collect(const Collection *collection, CollectedLane *lane);
void flow_finish(const Collection *collection); /* after all of a process's lanes */
