#include "client/shim/probes/budget.h"

enum {
    ALLOWANCE_NS = 10000000,
    ALLOWANCE_CALLS = 60000, /* whatever they cost, so that a small program is timed alike on every machine */
    REVIEW_NS = 400000,      /* of spending between two reviews */
    GUESSED_CALL_NS = 150,   /* until the hooks' cost has been measured */
    COLD_FACTOR = 3,     /* that is measured in a loop, but a program evicts the tree and histograms from the cache */
    FEWEST_CALLS = 256,  /* that a function has had timed before it may be counted */
    TARGET_DIVISOR = 2,  /* a thread that is over its budget cuts back to this part of it */
    TRIFLE_DIVISOR = 64, /* a function that costs less than this part of the budget is left alone */
    SLOW_FUNCTION_BUDGETS = 2, /* that one which has had a slow call may cost by itself */
};

void budget_start(Lane *lane) {
    lane->budget = (Budget){.credit_ticks = (int64_t)lane_ticks_in(lane, ALLOWANCE_NS),
                            .call_ticks = lane_ticks_in(lane, GUESSED_CALL_NS),
                            .review_ticks = lane->measures_hooks ? UINT64_MAX : lane_ticks_in(lane, REVIEW_NS),
                            .reviewed_at_ticks = lane->last_ticks};
}

static bool may_be_counted(const Lane *lane, const Function *function, uint64_t earned_ticks) {
    const Spending *spending = &function->spending;
    uint32_t advice = PEEK(function->wire->advice), modes = lane->region->identity.modes;
    if (!probe_is_timed(spending->probe) || spending->probe->stays_timed)
        return false;
    if (advice == WIRE_SKIP)
        return true;
    bool is_undecided = advice == WIRE_UNADVISED && (modes & (WIRE_MODE_KEEP_ALL | WIRE_MODE_FILTERED));
    uint64_t least_ticks =
        spending->probe->has_been_slow ? earned_ticks * SLOW_FUNCTION_BUDGETS : earned_ticks / TRIFLE_DIVISOR;
    return !is_undecided && advice != WIRE_KEEP_ALL && advice != WIRE_KEEP_TIMED && spending->calls >= FEWEST_CALLS &&
           spending->ticks > least_ticks;
}

/* Returns by how much that lowers the spending. */
static uint64_t count_dearest(Lane *lane, uint64_t earned_ticks) {
    Function *dearest = NULL;
    for (Function *function = lane->budget.spenders; function; function = function->spending.next)
        if ((!dearest || function->spending.ticks > dearest->spending.ticks) &&
            may_be_counted(lane, function, earned_ticks))
            dearest = function;
    if (!dearest)
        return 0;
    probes_count(dearest->spending.probe);
    return dearest->spending.ticks;
}

static void count_hidden(Lane *lane) {
    for (Function *function = lane->budget.spenders; function; function = function->spending.next)
        if (PEEK(function->wire->advice) == WIRE_SKIP && may_be_counted(lane, function, 0)) {
            function->spending.probe->is_hidden = true;
            probes_count(function->spending.probe);
        }
}

static void forget_spending(Budget *budget) {
    for (Function *function = budget->spenders; function; function = function->spending.next)
        function->spending.ticks = 0;
    budget->spenders = NULL;
}

void budget_start_again(Lane *lane) {
    for (Node *node = lane->tree.newest_node; node; node = node->previous_in_lane)
        node->function->spending = (Spending){0};
    budget_start(lane);
    lane->budget.reviewed_at_ticks = lane_now(lane);
}

/* Block counts need to know which calls did not return. */
static bool must_keep_stack(const Lane *lane) { return lane->counts_blocks; }

void budget_review(Lane *lane) {
    uint64_t now = lane_now(lane);
    Budget *budget = &lane->budget;
    uint64_t spent = budget->unreviewed_ticks, elapsed = now - budget->reviewed_at_ticks;
    uint32_t share = lane->region->identity.budget_per_million;
    budget->unreviewed_ticks = 0;
    budget->reviewed_at_ticks = now;
    elapsed -= budget->preempted_ticks < elapsed ? budget->preempted_ticks : elapsed;
    budget->preempted_ticks = 0;
    uint32_t measured = PEEK(lane->region->header->timed_call_cost) / WIRE_COST_SCALE;
    budget->call_ticks = measured ? COLD_FACTOR * (uint64_t)measured : budget->call_ticks;

    uint64_t earned = (uint64_t)((unsigned __int128)elapsed * share / WIRE_BUDGET_UNLIMITED);
    int64_t credit = budget->credit_ticks + (int64_t)earned - (int64_t)spent;
    int64_t allowance = (int64_t)lane_ticks_in(lane, ALLOWANCE_NS);
    budget->credit_ticks = credit < 0 ? 0 : credit < allowance ? credit : allowance;
    if (!must_keep_stack(lane) && (lane->region->identity.modes & WIRE_MODE_FILTERED))
        count_hidden(lane);
    bool is_over =
        credit < 0 && budget->calls > ALLOWANCE_CALLS && share < WIRE_BUDGET_UNLIMITED && !must_keep_stack(lane);
    for (uint64_t saved = 1; is_over && saved && spent > earned / TARGET_DIVISOR;
         spent -= saved < spent ? saved : spent)
        saved = count_dearest(lane, earned);
    forget_spending(budget);
}
