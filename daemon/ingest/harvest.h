/* Harvest: adds to a run what one lane has counted since the last time. The storer's thread only. */
#pragma once

#include "daemon/ingest/tree.h"

enum { CHECKPOINT_NODES = 96 /* so that a part fits a page of the database */ };

/* What is the same for all lanes of a process. */
typedef struct {
    Run *run;
    uint32_t pid;
    bool is_visit;                   /* the run began later than the process */
    uint64_t start_ticks, now_ticks; /* open calls are read as of `now_ticks` */
    int64_t start_ns;                /* from the run's start to `start_ticks` */
    double ns_per_tick, timed_call_cost_ns, counted_call_cost_ns;
} Harvest;

typedef struct {
    Tree tree;
    History hook_history;
    GHashTable *changed_parts; /* of its checkpoint, by number */
    /* Also checkpointed. */
    struct {
        uint64_t events_seen, events_dropped;
    } ring;
    bool ring_has_changed;
} HarvestedLane;

void harvest_skip_past(const Harvest *harvest, HarvestedLane *lane); /* what it has counted so far is left out */
void harvest_counters(const Harvest *harvest, HarvestedLane *lane, const SampleBatch *samples);
/* `events` may be NULL. Call after harvest_counters(). */
void harvest_calls(const Harvest *harvest, const HarvestedLane *lane, const GArray *events, const SampleBatch *samples);

/* No duration is longer than the process has run, whatever it claims. */
static inline double harvest_ns(const Harvest *harvest, uint64_t ticks) {
    return (double)MIN(ticks, harvest->now_ticks - harvest->start_ticks) * harvest->ns_per_tick;
}
