/* Measures what the hooks cost in this process, by running them on a lane that nobody reads. */
#pragma once

#include "client/shim/core/region.h"

/* Writes the costs into the region's header. Call in a quiet section, from a hook that holds the thread's door. */
void hook_cost_measure_hooks(Region *region, bool are_bare);
