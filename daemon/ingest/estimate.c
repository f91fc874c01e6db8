#include "daemon/ingest/estimate.h"

#include <glib.h>
#include <math.h>

/* A prediction weighs as much as this much sampled time. */
static const double PREDICTION_WEIGHT_NS = 8e6;
/* The same for a claim, against the kernel's samples. */
static const double CLAIM_WEIGHT_NS = 3e6, LEAST_SIGHTED = 0.93;
static const double HISTORY_KEPT = 0.9, LEAST_STRETCH_NS = 0.25, LEAST_SELF_SHARE = 0.1;

typedef struct {
    uint32_t pool; /* union-find: a context of the same pool, or itself */
    bool is_counted;
    double own, setup, hooks, stretches, inflow;
    double predicted, self, overhead, beneath;
    /* Of the whole pool, in its representative. */
    uint32_t members;
    double pool_time, claimed, timed_own, wanted;
} Context;

static uint32_t pool_of(Context *contexts, uint32_t index) {
    while (contexts[index].pool != index)
        index = contexts[index].pool = contexts[contexts[index].pool].pool;
    return index;
}

static bool is_context(const Interval *interval, uint32_t index) { return interval->nodes[index].context == index; }

static void gather(const Interval *interval, Context *contexts) {
    for (uint32_t i = 0; i < interval->count; i++) {
        const EstimateNode *node = &interval->nodes[i];
        contexts[i].pool = i;
        Context *callee = &contexts[node->context], *caller = &contexts[node->parent];
        callee->own += node->own;
        callee->setup += fmin(node->setup, node->own);
        /* A call starts a stretch in the callee and another in the caller, and half of its hooks falls in each. */
        double calls = node->timed_calls + node->counted_calls;
        double hooks =
            node->timed_calls * interval->timed_call_cost + node->counted_calls * interval->counted_call_cost;
        callee->stretches += calls;
        caller->stretches += calls;
        callee->hooks += hooks / 2;
        caller->hooks += hooks / 2;
        callee->inflow += calls;
        if (node->is_counted) {
            callee->is_counted |= node->context == i || interval->nodes[node->context].is_stand_in;
            contexts[pool_of(contexts, node->context)].pool = pool_of(contexts, node->parent);
        }
    }
    for (uint32_t i = 0; i < interval->count; i++)
        if (is_context(interval, i)) {
            Context *pool = &contexts[contexts[i].pool = pool_of(contexts, i)];
            pool->members++;
            pool->pool_time += contexts[i].own - contexts[i].setup;
        }
}

/* The share of the time in which the thread moved that punctual samples cover. */
static double coverage_of(const Interval *interval) {
    double all = 0, sampled = 0, still = interval->idle_tick_ns;
    for (const EstimateNode *node = interval->nodes; node < interval->nodes + interval->count; node++) {
        all += node->own;
        sampled += node->sampled + node->sampled_in_hook;
        still += node->still + node->still_in_hook;
    }
    return sampled > 0 ? sampled / fmax(sampled, all - still) : 0;
}

static double correction(const History *history) {
    return (history->sampled_ns + PREDICTION_WEIGHT_NS) / (history->predicted_ns + PREDICTION_WEIGHT_NS);
}

/* Part of a hook runs before it can say so, and its samples land in the function. This is the share that is left. */
static double self_share(const History *function, const History *hooks) {
    double unmarked = fmax(0, 1 - correction(hooks));
    return function->sampled_ns > 0 ? fmax(LEAST_SELF_SHARE, 1 - unmarked * function->hooks_ns / function->sampled_ns)
                                    : 1;
}

static void fade(History *history) {
    *history = (History){history->predicted_ns * HISTORY_KEPT, history->sampled_ns * HISTORY_KEPT,
                         history->hooks_ns * HISTORY_KEPT};
}

static void predict_and_learn(const Interval *interval, Context *contexts, double coverage) {
    g_autoptr(GHashTable) faded = g_hash_table_new(NULL, NULL);
    if (coverage > 0)
        fade(interval->hook_history);
    for (uint32_t i = 0; i < interval->count; i++) {
        const EstimateNode *node = &interval->nodes[i];
        Context *context = &contexts[i];
        interval->hook_history->predicted_ns += context->hooks * coverage;
        interval->hook_history->sampled_ns += node->sampled_in_hook;
        if (!context->is_counted)
            continue;
        context->predicted = context->stretches * fmax(node->model->mean_stretch_ns, LEAST_STRETCH_NS);
        History *history = &node->model->history;
        if (coverage > 0 && g_hash_table_add(faded, history))
            fade(history);
        history->predicted_ns += context->predicted * coverage;
        history->hooks_ns += context->hooks * coverage;
        history->sampled_ns += node->sampled;
    }
}

static double blend(double predicted, double sampled, double coverage) {
    if (coverage <= 0)
        return predicted;
    double evidence = fmax(sampled, predicted * coverage);
    double trust = coverage * evidence / (evidence + PREDICTION_WEIGHT_NS);
    return trust * sampled / coverage + (1 - trust) * predicted;
}

/* The hooks' measured cost is that of a warm cache, so samples can only raise it. */
static void claim_overhead(const Interval *interval, const EstimateNode *node, Context *context) {
    context->overhead = context->hooks * fmax(1, correction(interval->hook_history)) + node->still_in_hook;
}

static void claim_counted_time(const Interval *interval, const EstimateNode *node, Context *context, double coverage) {
    const History *history = &node->model->history;
    double share = self_share(history, interval->hook_history);
    History corrected = {.predicted_ns = history->predicted_ns, .sampled_ns = history->sampled_ns * share};
    context->self = blend(context->predicted * correction(&corrected), node->sampled * share, coverage) + node->still;
}

/* A timed member has no mean of its own: what the others leave of the pool is its prediction. */
static void claim_timed_time(const Interval *interval, const EstimateNode *node, Context *context, const Context *pool,
                             double coverage) {
    double left = fmax(0, pool->pool_time - pool->claimed);
    double predicted = pool->timed_own > 0 ? left * context->own / pool->timed_own : 0;
    double unmarked_hooks = context->hooks * coverage * fmax(0, 1 - correction(interval->hook_history));
    context->self = blend(predicted, fmax(node->sampled * LEAST_SELF_SHARE, node->sampled - unmarked_hooks), coverage);
    /* Samples can take time from it, but not add to it: the counted members' claims stand on their calls. */
    context->self = fmin(context->self, predicted) + node->still;
}

static bool is_exact(const Context *contexts, uint32_t index) {
    return contexts[contexts[index].pool].members == 1 && !contexts[index].is_counted;
}

static void split_pools(const Interval *interval, Context *contexts, double coverage) {
    for (uint32_t i = 0; i < interval->count; i++) {
        const EstimateNode *node = &interval->nodes[i];
        Context *context = &contexts[i], *pool = &contexts[context->pool];
        if (!is_context(interval, i))
            continue;
        claim_overhead(interval, node, context);
        if (context->is_counted)
            claim_counted_time(interval, node, context, coverage);
        else
            pool->timed_own += context->own;
        pool->claimed += context->overhead + (context->is_counted ? context->self : node->still);
    }
    for (uint32_t i = 0; i < interval->count; i++) {
        Context *context = &contexts[i], *pool = &contexts[context->pool];
        if (!is_context(interval, i))
            continue;
        if (is_exact(contexts, i)) {
            context->overhead = fmin(context->hooks, pool->pool_time);
            context->self = pool->pool_time - context->overhead;
        } else if (!context->is_counted) {
            claim_timed_time(interval, &interval->nodes[i], context, pool, coverage);
        }
    }
}

static void add_claim(Sighted *sighted, bool is_measured, double ns, double still_ns) {
    sighted->claimed_ns += is_measured ? 0 : ns - still_ns;
    sighted->exact_ns += is_measured ? ns : 0;
    sighted->still_ns += is_measured ? 0 : still_ns;
}

/* What is measured, or was seen to stand still, needs no samples. Of the second, the waits are left out first. */
static void learn_from_sightings(Sighted *sighted, const SightedLane *lane, History *all) {
    double known = sighted->exact_ns + sighted->still_ns;
    double seen = sighted->running_ns + sighted->waiting_ns;
    seen = fmax(0, seen - fmax(fmin(known, sighted->waiting_ns), known - lane->unplaced_wait_ns));
    if (sighted->claimed_ns > 0) {
        fade(&sighted->history);
        sighted->history.predicted_ns += sighted->claimed_ns;
        sighted->history.sampled_ns += seen;
    }
    if (sighted->claimed_ns > 0 && all) {
        all->predicted_ns += sighted->claimed_ns;
        all->sampled_ns += seen;
    }
    *sighted = (Sighted){.history = sighted->history};
}

/* Samples that miss some of the time, as they do without the right to see the kernel, would wrong whoever spent it. */
static bool sightings_are_whole(const Interval *interval) {
    History *coverage = &interval->sighted->coverage;
    fade(coverage);
    coverage->sampled_ns += interval->sighted->all_ns;
    for (uint32_t i = 0; i < interval->count; i++)
        coverage->predicted_ns += interval->nodes[i].own;
    interval->sighted->all_ns = 0;
    return correction(coverage) > LEAST_SIGHTED;
}

static double corrected(double ns, double still_ns, const History *history, double usual) {
    return still_ns + (ns - still_ns) * (history->sampled_ns + usual * CLAIM_WEIGHT_NS) /
                          (history->predicted_ns + CLAIM_WEIGHT_NS);
}

/* Time in callees without hooks stays with the stack that it was seen in, since it is later moved to rows beneath that.
 * A function's own time is evened out over its stacks, most of which have too few samples. */
static void set_aside_callees(const Interval *interval, Context *contexts) {
    for (uint32_t i = 0; i < interval->count; i++) {
        const EstimateNode *node = &interval->nodes[i];
        const Sighted *stack = node->sighted_beneath;
        if (!node->sighted || stack->claimed_ns <= 0 || !is_context(interval, i) || is_exact(contexts, i))
            continue;
        contexts[i].beneath = stack->running_ns * (contexts[i].self - node->still) /
                              (stack->claimed_ns + stack->exact_ns + stack->still_ns);
        node->sighted->running_ns -= contexts[i].beneath;
    }
    for (uint32_t i = 0; i < interval->count; i++)
        if (interval->nodes[i].sighted_beneath)
            *interval->nodes[i].sighted_beneath = (Sighted){0};
}

static void correct_by_sightings(const Interval *interval, Context *contexts) {
    SightedLane *lane = interval->sighted;
    for (uint32_t i = 0; i < interval->count; i++) {
        const EstimateNode *node = &interval->nodes[i];
        if (!is_context(interval, i))
            continue;
        add_claim(&lane->hooks, is_exact(contexts, i), contexts[i].overhead, node->still_in_hook);
        lane->hooks.exact_ns += contexts[i].setup;
        if (!node->sighted)
            continue;
        add_claim(node->sighted, is_exact(contexts, i), contexts[i].self, node->still);
        add_claim(node->sighted_beneath, is_exact(contexts, i), contexts[i].self, node->still);
    }
    set_aside_callees(interval, contexts);
    fade(&lane->functions);
    learn_from_sightings(&lane->hooks, lane, NULL);
    for (uint32_t i = 0; i < interval->count; i++)
        if (interval->nodes[i].sighted)
            learn_from_sightings(interval->nodes[i].sighted, lane, &lane->functions);
    lane->unplaced_wait_ns = 0;
    if (!sightings_are_whole(interval))
        return;
    for (uint32_t i = 0; i < interval->count; i++) {
        const EstimateNode *node = &interval->nodes[i];
        Context *context = &contexts[i];
        if (!is_context(interval, i) || is_exact(contexts, i))
            continue;
        context->overhead = corrected(context->overhead, node->still_in_hook, &lane->hooks.history, 1);
        if (node->sighted)
            context->self = context->beneath + corrected(context->self, node->still, &node->sighted->history,
                                                         correction(&lane->functions));
    }
}

static int64_t whole_ns(double ns) { return (int64_t)fmin(fmax(ns, 0), 1e18); }

static void total_up(const Interval *interval, Context *contexts) {
    for (uint32_t i = 0; i < interval->count; i++)
        contexts[contexts[i].pool].wanted += contexts[i].self + contexts[i].overhead;
    for (uint32_t i = (uint32_t)interval->count; i-- > 0;) {
        EstimateNode *node = &interval->nodes[i];
        const Context *context = &contexts[i], *pool = &contexts[context->pool];
        if (!is_context(interval, i))
            continue;
        double scale = pool->wanted > 0 ? pool->pool_time / pool->wanted : 0;
        node->self = whole_ns(context->self * scale);
        node->overhead = whole_ns(context->overhead * scale + context->setup);
        node->stack_total = MIN(node->stack_total + node->self + node->overhead, INT64_MAX / 4);
        node->self_is_estimated = pool->members > 1;
        node->total_is_estimated = context->is_counted;
        if (i > 0)
            interval->nodes[node->parent].stack_total =
                MIN(interval->nodes[node->parent].stack_total + node->stack_total, INT64_MAX / 4);
    }
}

static double call_total(const Interval *interval, const Context *contexts, uint32_t index) {
    const EstimateNode *node = &interval->nodes[index], *context = &interval->nodes[node->context];
    if (node->is_repeat)
        return 0;
    if (!node->is_counted)
        return node->total;
    if (node == context)
        return (double)node->stack_total;
    double inflow = contexts[node->context].inflow;
    if (context->is_stand_in && node->parent != node->context && inflow > 0)
        return (double)context->stack_total * (node->timed_calls + node->counted_calls) / inflow;
    return 0; /* recursion, so never the outermost call */
}

void estimate_interval(const Interval *interval) {
    g_autofree Context *contexts = g_new0(Context, interval->count);
    gather(interval, contexts);
    double coverage = coverage_of(interval);
    predict_and_learn(interval, contexts, coverage);
    split_pools(interval, contexts, coverage);
    if (interval->sighted)
        correct_by_sightings(interval, contexts);
    total_up(interval, contexts);
    for (uint32_t i = 0; i < interval->count; i++)
        interval->nodes[i].call_total = call_total(interval, contexts, i);
}
