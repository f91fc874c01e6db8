/* Source: samples some processes and all that they start, and hands over what it has seen in batches.
 * It is started on the loop's thread and from then on used by the storer's. Others stop it through a Stopper. */
#pragma once

#include "daemon/sampling/batch.h"

typedef struct Source Source;

/* The first member of each kind of source. */
struct Source {
    const char *clock_name; /* for `runs.sample_event` */
    uint32_t rate_hz;       /* at which a busy thread is really sampled */
    Batch *(*take_batch)(Source *source);
    void (*stop)(Source *source); /* the next batch is then the last; may be called twice */
    void (*free)(Source *source); /* and with it the images that its batches point to */
};
