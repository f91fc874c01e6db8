/* Harvest: adds to a run what one lane has counted since the last time. The storer's thread only. */
#pragma once

#include "daemon/ingest/count_watch.h"
#include "daemon/ingest/lane.h"
#include "daemon/ingest/slow_calls.h"
#include "schema/store/calls.h"

/* What is the same for all lanes of a process. */
typedef struct {
    Run *run;
    Region *region;
    Names *names;
    GHashTable *lanes; /* HarvestedLane, by block */
    MeasuredSink sink;
    CountWatch *count_watch; /* NULL if no function can become counted */
    SlowCalls *slow_calls;   /* NULL if the run is not sampled */
    int64_t run_start_ns;    /* on CLOCK_MONOTONIC */
    uint32_t pid;
    WireClock clock;
    bool is_visit;                   /* the run began later than the process */
    bool is_last;                    /* the process has gone */
    bool takes_details;              /* otherwise large meters may wait for a later harvest */
    uint64_t start_ticks, now_ticks; /* open calls are read as of `now_ticks` */
    int64_t start_ns;                /* from the run's start to `start_ticks` */
    double ns_per_tick, timed_call_cost_ns, empty_call_ns;
} Harvest;

void harvest_skip_past(const Harvest *harvest, HarvestedLane *lane); /* what it has counted so far is left out */

/* Once for all lanes, before the rest. `stretches` is from the CountWatch, and may be NULL. */
void harvest_stretches(const Harvest *harvest, const GArray *stretches);
/* Call these in this order. `events` may be NULL. */
void harvest_counters(const Harvest *harvest, HarvestedLane *lane);
void harvest_measures(const Harvest *harvest, HarvestedLane *lane);
void harvest_calls(const Harvest *harvest, HarvestedLane *lane, const GArray *events);
void harvest_values(const Harvest *harvest, HarvestedLane *lane);
void harvest_adjoint(const Harvest *harvest, HarvestedLane *lane);

void harvest_tell_measured(const Harvest *harvest, MeasuredStack measured);      /* fills in whose it is */
RunWait *harvest_wait(const Harvest *harvest, HarvestedLane *lane, uint32_t id); /* NULL if it cannot be made out */
void harvest_count_latency(const Harvest *harvest, RunFunction *function, uint32_t bucket, int64_t calls);

/* No duration is longer than the process has run, whatever it claims. */
static inline double harvest_ns(const Harvest *harvest, uint64_t ticks) {
    return (double)MIN(ticks, harvest->now_ticks - harvest->start_ticks) * harvest->ns_per_tick;
}

static inline int64_t harvest_moment_ns(const Harvest *harvest, uint64_t ticks) {
    return harvest->start_ns + (int64_t)harvest_ns(harvest, ticks - harvest->start_ticks);
}
