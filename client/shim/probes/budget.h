/* Budget: decides which functions are too dear to time.
 *
 * A thread earns a share of its time for timing, and starts with an allowance that lets a small program be wholly
 * timed. When that is spent, the functions that have lately cost most become counted. Waiting for a core earns nothing:
 * otherwise the more threads shared a core, the more each of their calls would cost. */
#pragma once

#include "client/shim/probes/lane.h"

void budget_start(Lane *lane);
void budget_start_again(Lane *lane);
void budget_review(Lane *lane);

/* For each timed call, as it begins. `extra_ticks` went to finding its callers. */
static inline void budget_charge(Lane *lane, const Node *node, uint64_t extra_ticks) {
    Budget *budget = &lane->budget;
    Spending *spending = &node->function->spending;
    uint64_t ticks = budget->call_ticks + extra_ticks;
    if (unlikely(!spending->ticks)) {
        spending->probe = node->probe;
        spending->next = budget->spenders;
        spending->ticks = 1;
        signal_fence();
        budget->spenders = node->function;
    }
    spending->ticks += ticks;
    spending->calls++;
    budget->calls++;
    if (unlikely((budget->unreviewed_ticks += ticks) >= budget->review_ticks))
        budget_review(lane);
}

static inline void budget_note_preemption(Lane *lane, uint64_t ticks) { lane->budget.preempted_ticks += ticks; }
