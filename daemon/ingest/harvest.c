#include "daemon/ingest/harvest.h"

#include "schema/store/threads.h"

#include <string.h>

#define MOST_CALLS (INT64_C(1) << 53) /* three years at 100 million a second, and exact as a double */

static const double OLD_STRETCHES_KEPT = 0.25;

static int64_t read_stopwatch(const Harvest *harvest, WireStopwatch *stopwatch) {
    int64_t value = PEEK(*stopwatch);
    return value < 0 ? value + (int64_t)harvest->now_ticks : value;
}

/* A stopwatch that started after `now_ticks` reads a little low, so no counter is allowed to fall. */
static Counters read_counters(const Harvest *harvest, WireNode *wire, const Counters *before) {
    int64_t lifetime = (int64_t)(harvest->now_ticks - harvest->start_ticks);
    uint64_t counted = PEEK(wire->counted_calls), timed = PEEK(wire->timed_calls), setup = PEEK(wire->setup_ticks);
    int64_t own = read_stopwatch(harvest, &wire->own), total = read_stopwatch(harvest, &wire->total);
    return (Counters){.counted_calls = MAX(before->counted_calls, counted < MOST_CALLS ? (int64_t)counted : 0),
                      .timed_calls = MAX(before->timed_calls, timed < MOST_CALLS ? (int64_t)timed : 0),
                      .own = MAX(before->own, MIN(own, lifetime)),
                      .total = MAX(before->total, MIN(total, lifetime)),
                      .setup = MAX(before->setup, (int64_t)MIN(setup, (uint64_t)lifetime))};
}

typedef struct {
    uint32_t id;
    Counters added;
} Change;

static GArray *read_changes(const Harvest *harvest, HarvestedLane *lane) {
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (uint32_t id = 0; id < lane->tree.nodes->len; id++) {
        Counters *before = &g_array_index(lane->tree.counters, Counters, id);
        Counters now = read_counters(harvest, tree_wire_node(&lane->tree, id), before);
        if (memcmp(&now, before, sizeof now) == 0)
            continue;
        Change change = {id,
                         {now.counted_calls - before->counted_calls, now.timed_calls - before->timed_calls,
                          now.own - before->own, now.total - before->total, now.setup - before->setup}};
        g_array_append_val(changes, change);
        g_hash_table_add(lane->changed_parts, GUINT_TO_POINTER(id / CHECKPOINT_NODES));
        *before = now;
    }
    return changes;
}

/* The nodes of a tree that take part in one interval. */
typedef struct {
    const Tree *tree;
    GArray *ids;             /* of uint32_t, rising */
    uint32_t *places;        /* by id: the index in `ids` */
    EstimateNode *estimates; /* by that index */
} ActiveNodes;

static EstimateNode *active_estimate(const ActiveNodes *active, uint32_t id) {
    return &active->estimates[active->places[id]];
}

static void mark_path(const Tree *tree, uint32_t *places, uint32_t id) {
    for (; !places[id]; id = tree_node(tree, id)->parent)
        places[id] = 1;
}

/* Most nodes are idle in an interval, so the estimate is given only those that are not, and their ancestors. */
static ActiveNodes select_nodes(const Tree *tree, const GArray *changes, const SampleBatch *samples) {
    ActiveNodes active = {.tree = tree, .places = g_new0(uint32_t, tree->nodes->len)};
    active.places[0] = 1;
    for (guint i = 0; i < changes->len; i++) {
        uint32_t id = g_array_index(changes, Change, i).id;
        mark_path(tree, active.places, id);
        mark_path(tree, active.places, tree_node(tree, id)->context);
    }
    for (guint i = 0; samples->stays && i < samples->stays->len; i++) {
        uint32_t context = wire_position_context(g_array_index(samples->stays, Sample, i).position);
        if (tree_is_context(tree, context))
            mark_path(tree, active.places, context);
    }
    active.ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t id = 0; id < tree->nodes->len; id++)
        if (active.places[id]) {
            active.places[id] = active.ids->len;
            g_array_append_val(active.ids, id);
        }
    active.estimates = g_new0(EstimateNode, active.ids->len);
    return active;
}

/* Recent stretches count for more, since a function's first calls run on cold caches. */
static void update_model(const Harvest *harvest, const Tree *tree, uint32_t id) {
    TreeFunction *function = tree_function(tree, id);
    WireFunction *wire = tree_wire_function(tree, id);
    uint64_t stretches = PEEK(wire->stretches), ticks = PEEK(wire->stretch_ticks);
    if (stretches <= function->stretches)
        return;
    double count = (double)(stretches - function->stretches),
           old_count = function->stretches_weighed * OLD_STRETCHES_KEPT;
    double ns = harvest_ns(harvest, ticks - function->stretch_ticks) - count * harvest->timed_call_cost_ns / 2;
    function->model.mean_stretch_ns = (function->model.mean_stretch_ns * old_count + ns) / (old_count + count);
    function->stretches_weighed = old_count + count;
    function->stretches = stretches;
    function->stretch_ticks = ticks;
}

static void describe_nodes(const Harvest *harvest, const ActiveNodes *active, const GArray *changes) {
    const Tree *tree = active->tree;
    for (guint i = 0; i < active->ids->len; i++) {
        uint32_t id = g_array_index(active->ids, uint32_t, i);
        const TreeNode *node = tree_node(tree, id);
        update_model(harvest, tree, node->function);
        active->estimates[i] =
            (EstimateNode){.parent = active->places[node->parent],
                           .context = active->places[node->context],
                           .model = &tree_function(tree, node->function)->model,
                           .is_counted = id && g_array_index(tree->counters, Counters, id).counted_calls,
                           .is_repeat = node->is_repeat,
                           .is_stand_in = node->is_stand_in};
    }
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        EstimateNode *node = active_estimate(active, change->id);
        node->timed_calls = (double)change->added.timed_calls;
        node->counted_calls = (double)change->added.counted_calls;
        node->own = (double)change->added.own * harvest->ns_per_tick;
        node->total = (double)change->added.total * harvest->ns_per_tick;
        node->setup = (double)change->added.setup * harvest->ns_per_tick;
    }
}

static void describe_samples(const ActiveNodes *active, const GArray *stays) {
    for (guint i = 0; stays && i < stays->len; i++) {
        const Sample *stay = &g_array_index(stays, Sample, i);
        if (!tree_is_context(active->tree, wire_position_context(stay->position)))
            continue;
        EstimateNode *node = active_estimate(active, wire_position_context(stay->position));
        bool in_hook = wire_position_in_hook(stay->position);
        *(in_hook ? &node->sampled_in_hook : &node->sampled) += (double)stay->moving_ns;
        *(in_hook ? &node->still_in_hook : &node->still) += (double)stay->still_ns;
    }
}

static Sighted *sighted_for(Sightings *sightings, const void *key) {
    Sighted *sighted = g_hash_table_lookup(sightings->sighted, key);
    if (!sighted)
        g_hash_table_insert(sightings->sighted, (void *)key, sighted = g_new0(Sighted, 1));
    return sighted;
}

static SightedLane *describe_sightings(const Harvest *harvest, HarvestedLane *lane, const ActiveNodes *active) {
    WireLane *wire = lane->tree.lane->wire;
    Sightings *sightings = &lane->sightings;
    const Witness *witness = &harvest->witness;
    if (!witness->self || !PEEK(wire->is_counting) || lane->shared_last_harvest)
        return NULL;
    if (!sightings->sighted)
        sightings->sighted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < active->ids->len; i++) {
        RunStack *stack = tree_node(active->tree, g_array_index(active->ids, uint32_t, i))->stack;
        while (stack && stack->function && stack->function->is_region) /* samples know only the function around it */
            stack = stack->parent;
        if (!stack || !stack->function)
            continue;
        witness->meet(witness->self, stack);
        active->estimates[i].sighted = sighted_for(sightings, stack->function->name);
        active->estimates[i].sighted_beneath = sighted_for(sightings, stack->plain);
    }
    witness->tell(witness->self, harvest->pid, PEEK(wire->tid), sightings);
    return &sightings->lane;
}

/* A call that is still open, or that was when its process died, is as long as its node's total if it is the only one.
 */
static int64_t longest_call_ns(const Harvest *harvest, const Tree *tree, uint32_t id) {
    const Counters *counters = &g_array_index(tree->counters, Counters, id);
    if (harvest->is_visit) /* the longest may have been before it */
        return 0;
    uint64_t ticks = PEEK(tree_wire_function(tree, tree_node(tree, id)->function)->max_ticks);
    if (counters->timed_calls == 1 && !counters->counted_calls)
        ticks = MAX(ticks, (uint64_t)counters->total);
    return (int64_t)harvest_ns(harvest, ticks);
}

static void add_to_visible_caller(Run *run, RunStack *stack, Totals hidden) {
    Totals self = {.self_ns = hidden.self_ns, .self_estimated = hidden.self_estimated};
    if (stack)
        run_add_to_stack(run, stack, self);
    if (stack && stack->function)
        run_add_to_function(run, stack->function, self, 0);
}

void harvest_tell_measured(const Harvest *harvest, MeasuredStack measured) {
    measured.pid = harvest->pid;
    measured.thread = harvest->run->thread;
    if (harvest->witness.self && measured.stack)
        harvest->witness.measure(harvest->witness.self, &measured);
}

/* With functions hidden by the rules, or two that the run takes for one, a stack may be cut where the shim's is not.
 * The node's time then leaves the stacks that are cut off, and the one that it goes back to has it already. */
static void add_to_stack(Run *run, const Tree *tree, const TreeNode *node, Totals totals) {
    if (node->goes_back) {
        for (RunStack *left = tree_node(tree, node->caller)->stack; left != node->stack; left = left->parent)
            run_add_to_stack(run, left, (Totals){.total_ns = -totals.total_ns});
        totals.total_ns = 0;
    }
    node->stack->has_hooks = true;
    run_add_to_stack(run, node->stack, totals);
}

static void add_to_run(const Harvest *harvest, const ActiveNodes *active) {
    Run *run = harvest->run;
    const Tree *tree = active->tree;
    for (guint i = 0; i < active->ids->len; i++) {
        uint32_t id = g_array_index(active->ids, uint32_t, i);
        const TreeNode *node = tree_node(tree, id);
        const EstimateNode *estimate = &active->estimates[i];
        run->unstored.overhead_ns = add_capped(run->unstored.overhead_ns, estimate->overhead);
        if (id == 0)
            continue;
        Totals totals = {.calls = (int64_t)estimate->timed_calls + (int64_t)estimate->counted_calls,
                         .total_ns = estimate->stack_total,
                         .self_ns = estimate->self,
                         .estimated = estimate->total_is_estimated,
                         .self_estimated = estimate->self_is_estimated};
        if (run->is_untimed)
            totals = (Totals){.calls = totals.calls};
        harvest_tell_measured(harvest, (MeasuredStack){.stack = node->stack,
                                                       .self_ns = totals.self_ns,
                                                       .hooks_ns = node->is_hidden ? 0 : estimate->overhead});
        if (node->is_hidden) {
            add_to_visible_caller(run, node->stack, totals);
            continue;
        }
        add_to_stack(run, tree, node, totals);
        if (node->function == 0)
            continue;
        totals.total_ns = (int64_t)CLAMP(estimate->call_total, 0, harvest_ns(harvest, UINT64_MAX));
        totals.estimated = estimate->is_counted && !run->is_untimed;
        run_add_to_function(run, tree_function(tree, node->function)->stored, totals,
                            longest_call_ns(harvest, tree, id));
        totals.self_ns = 0;
        if (node->edge)
            run_add_to_edge(run, node->edge, totals);
    }
}

void harvest_skip_past(const Harvest *harvest, HarvestedLane *lane) {
    lane->marks.tenancy = PEEK(lane->tree.lane->wire->tenancy);
    g_array_unref(read_changes(harvest, lane));
    for (int i = 0; i < METERS; i++)
        meter_read(&lane->meters[i], NULL, NULL);
}

/* If the lane has had several threads since the last harvest, what it has counted is none's in particular. */
static void choose_thread(const Harvest *harvest, HarvestedLane *lane) {
    Run *run = harvest->run;
    WireLane *wire = lane->tree.lane->wire;
    char name[WIRE_THREAD_NAME_SIZE + 1] = {0};
    memcpy(name, wire->thread_name, WIRE_THREAD_NAME_SIZE);
    uint32_t tid = wire->tid;
    uint64_t tenancy = wire->tenancy;
    bool is_shared = (tenancy + 1) / 2 > lane->marks.tenancy / 2 + 1, had_thread = lane->marks.tenancy % 2;
    if (is_shared && had_thread && lane->thread)
        threads_mark_partial(run, lane->thread);
    lane->thread = threads_choose(run, harvest->pid, is_shared ? 0 : tid);
    threads_name(run, lane->thread, name);
    if (lane->thread->pid)
        lane->thread->rank_plus_one = harvest->region->identity.rank_plus_one;
    if (lane->shared_last_harvest && had_thread)
        threads_mark_partial(run, lane->thread);
    lane->shared_last_harvest = is_shared;
}

void harvest_counters(const Harvest *harvest, HarvestedLane *lane, const SampleBatch *samples) {
    uint64_t tenancy = lane->tree.lane->wire->tenancy;
    g_autoptr(GArray) changes = read_changes(harvest, lane);
    if (changes->len || tenancy != lane->marks.tenancy || !lane->thread)
        choose_thread(harvest, lane);
    harvest->run->thread = lane->thread;
    lane->marks_have_changed |= tenancy != lane->marks.tenancy;
    lane->marks.tenancy = tenancy;
    if (changes->len == 0)
        return;
    ActiveNodes active = select_nodes(&lane->tree, changes, samples);
    describe_nodes(harvest, &active, changes);
    describe_samples(&active, samples->stays);
    estimate_interval(&(Interval){.nodes = active.estimates,
                                  .count = active.ids->len,
                                  .timed_call_cost = harvest->timed_call_cost_ns,
                                  .counted_call_cost = harvest->counted_call_cost_ns,
                                  .idle_tick_ns = (double)samples->idle_tick_ns,
                                  .hook_history = &lane->hook_history,
                                  .sighted = describe_sightings(harvest, lane, &active)});
    add_to_run(harvest, &active);
    g_free(active.places);
    g_free(active.estimates);
    g_array_unref(active.ids);
}
