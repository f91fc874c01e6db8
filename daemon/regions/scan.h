/* Finds the regions of programs that are already running, by the descriptors that their shims keep. */
#pragma once

#include <glib.h>

typedef struct {
    char link[sizeof "/proc/2147483647/fd/2147483647"];
    int pid; /* 0 if only a child that inherited the descriptor is left */
    int64_t started_at_ns;
} FoundRegion;

/* Those of this user that are meant for `socket_path`, oldest first. One region may be listed more than once. */
GArray *scan_for_regions(const char *socket_path);
/* Those that one process holds, whatever socket they are meant for. */
GArray *scan_process_for_regions(int pid);
