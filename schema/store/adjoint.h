/* Adds the figures of an adjoint program's checkpoints to a run, for the view `checkpoint_stats`. */
#pragma once

#include "schema/model/run.h"
#include "schema/wire/adjoint.h"

typedef struct {
    const char *callee, *file; /* `file` is "" if unknown */
    double ns_per_tick;        /* 0 if there are no times, or no known rate */
} AdjointSite;

/* Adds what has changed since `before`, which may be NULL. */
void adjoint_add_site(Run *run, AdjointSite site, const WireCheckpoint *now, const WireCheckpoint *before);
