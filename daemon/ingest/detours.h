/* Folded recursion hides open calls: in a;b;a;c the stack is a;c, yet b is open and its total runs. A timed b has its
 * stopwatch. A counted one gets that time here, from the detours that came with each sample. */
#pragma once

#include "daemon/ingest/tree.h"

/* The nodes of a tree that take part in one interval. */
typedef struct {
    const Tree *tree;
    GArray *ids;             /* of uint32_t, rising */
    uint32_t *places;        /* by id: the index in `ids` */
    EstimateNode *estimates; /* by that index */
} ActiveNodes;

static inline EstimateNode *active_estimate(const ActiveNodes *active, uint32_t id) {
    return &active->estimates[active->places[id]];
}

static inline bool detours_is_sound(const Tree *tree, const SampledDetour *detour) {
    return tree_is_context(tree, detour->caller_context) && detour->node < tree->nodes->len;
}

/* Corrects the estimates' `call_total`. All nodes that the samples name must be active. */
void detours_credit_open_calls(const ActiveNodes *active, const SampleBatch *samples);
