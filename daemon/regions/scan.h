/* Finds the regions of programs that are already running, by the descriptors that their shims keep. */
#pragma once

#include "daemon/regions/region.h"

typedef struct {
    char link[sizeof "/proc/2147483647/fd/2147483647"];
    int pid; /* 0 if only a child that inherited the descriptor is left */
    int64_t started_at_ns;
} FoundRegion;

/* Those of this user that are meant for `socket_path`, oldest first. One region may be listed more than once. */
GArray *scan_for_regions(const char *socket_path);
/* The one that a process counts in now, or NULL. It may be meant for any socket, and be any user's.
 * Of those who have a WIRE_MODE_VISITED region open with `wants_rings`, all but the first have another reader. */
Region *scan_open_region(int pid, bool wants_rings);
