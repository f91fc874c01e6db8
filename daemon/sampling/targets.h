/* What a source is asked to sample, and what it says of that in return. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    GArray *pids;      /* of uint32_t, each with its descendants */
    uint32_t recorder; /* which is left out, as the daemon is; 0 for none */
    bool are_running;  /* otherwise the one process waits to exec, and is sampled from then on */
    int fd_limit;      /* the source keeps no descriptor from this number up */
} Targets;

/* Sentences for users, which the arrays own. */
typedef struct {
    GPtrArray *notes; /* one for each thing that sampling has to do without */
    GPtrArray *gaps;  /* one for each process that is not sampled, with the cause */
} Shortfalls;
