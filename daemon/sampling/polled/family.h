/* Family: the events that were opened on one thread, which all that it starts from then on inherit.
 *
 * A thread's clocks under /proc go with it, but the events go on holding its time. So what a family has counted, less
 * what the readings of its threads explain, is what those that have ended ran for after their last readings.
 * All with the reader's lock held. */
#pragma once

#include "daemon/sampling/perf/event_set.h"

typedef struct {
    unsigned origin;
    GPtrArray *events;
    unsigned threads;
    bool is_shared; /* some of its threads have another family's events too, so its count says nothing */
    /* Since it was last settled. */
    int64_t explained_ns;
    GPtrArray *ended;                  /* of the caller's threads */
    uint64_t counted_ns, lost_records; /* by then */
} Family;

/* Takes the events of the last thread that `process` still has any of, which is `origin`, and starts them. */
Family *family_start(OpenedProcess *process, unsigned origin, Buffers *buffers);
void family_free(Family *family, Buffers *buffers);
/* Returns the time that no reading explains, and adds to `lost_records`. */
int64_t family_settle(Family *family, int64_t *lost_records);

/* Of one that has ended, since its last reading. */
typedef struct {
    int64_t lived_ns, sampled_ns;
    int64_t running_ns; /* the result */
} LastStretch;

/* Divides the time by what the samples suggest, and gives no thread more than it lived. */
void family_divide(int64_t unexplained_ns, int64_t period_ns, LastStretch *stretches, size_t count);
