/* Collection: adds to a run what one lane has counted since the last time. The storer's thread only. */
#pragma once

#include "daemon/regions/count_watch.h"
#include "daemon/regions/lane.h"
#include "daemon/regions/slow_calls.h"
#include "schema/model/calls.h"

typedef struct LockUses LockUses;

/* What is the same for all lanes of a process. */
typedef struct {
    Run *run;
    Region *region;
    Names *names;
    LockUses *lock_uses;
    GHashTable *lanes; /* CollectedLane, by block */
    MeasuredSink sink;
    CountWatch *count_watch; /* NULL if no function can become counted */
    SlowCalls *slow_calls;   /* NULL if the run is not sampled */
    int64_t run_start_ns;    /* on CLOCK_MONOTONIC */
    uint32_t pid;
    WireClock clock;
    bool is_visit;                   /* the run began later than the process */
    bool is_last;                    /* the process has gone */
    bool takes_details;              /* otherwise large meters may wait for a later collection */
    uint64_t start_ticks, now_ticks; /* open calls are read as of `now_ticks` */
    int64_t start_ns;                /* from the run's start to `start_ticks` */
    double ns_per_tick, timed_call_cost_ns, empty_call_ns;
} Collection;

void collect_skip_past(const Collection *collection, CollectedLane *lane); /* what it has counted so far is left out */

/* Once for all lanes, before the rest. `stretches` is from the CountWatch, and may be NULL. */
void collect_stretches(const Collection *collection, const GArray *stretches);
/* Call these in this order. `events` may be NULL. */
void collect_counters(const Collection *collection, CollectedLane *lane);
void collect_measures(const Collection *collection, CollectedLane *lane);
void collect_calls(const Collection *collection, CollectedLane *lane, const GArray *events);
void collect_values(const Collection *collection, CollectedLane *lane);
void collect_adjoint(const Collection *collection, CollectedLane *lane);

void collect_tell_measured(const Collection *collection, const CollectedLane *lane,
                           MeasuredStack measured); /* fills in whose it is */
RunWait *collect_wait(const Collection *collection, CollectedLane *lane,
                      uint32_t id); /* NULL if it cannot be made out */
void collect_count_latency(const Collection *collection, RunFunction *function, uint32_t bucket, int64_t calls);

/* No duration is longer than the process has run, whatever it claims. */
static inline double collection_ns(const Collection *collection, uint64_t ticks) {
    return (double)MIN(ticks, collection->now_ticks - collection->start_ticks) * collection->ns_per_tick;
}

static inline int64_t collection_moment_ns(const Collection *collection, uint64_t ticks) {
    return collection->start_ns + (int64_t)collection_ns(collection, ticks - collection->start_ticks);
}
