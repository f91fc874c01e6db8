#include "daemon/regions/collect.h"

#include "daemon/regions/describe_run.h"
#include "schema/model/commands.h"
#include "schema/model/stacks.h"
#include "schema/model/threads.h"

#include <string.h>

#define MOST_CALLS (INT64_C(1) << 53) /* three years at 100 million a second, and exact as a double */

/* A lane that has run no hook in this visit may still have the last one's calls open. */
static uint64_t reading_ticks(const Collection *collection, WireLane *wire) {
    uint64_t last_hook = wire->last_ticks;
    /* Pairs with the store in the shim's join_visit(), which has stopped the stopwatches as of that hook. */
    return wire->visit == collection->region->header->visit ? collection->now_ticks : last_hook;
}

static int64_t read_stopwatch(WireStopwatch *stopwatch, uint64_t now_ticks) {
    int64_t value = PEEK(*stopwatch);
    return value < 0 ? (int64_t)((uint64_t)value + now_ticks) : value;
}

/* A stopwatch that started after `now_ticks` reads a little low, so no counter is allowed to fall. */
static Counters read_counters(const Collection *collection, WireNode *wire, const Counters *before,
                              uint64_t now_ticks) {
    int64_t lifetime = (int64_t)(collection->now_ticks - collection->start_ticks);
    uint64_t calls = PEEK(wire->calls), setup = PEEK(wire->setup_ticks);
    int64_t own = read_stopwatch(&wire->own, now_ticks), total = read_stopwatch(&wire->total, now_ticks);
    return (Counters){.calls = MAX(before->calls, calls < MOST_CALLS ? (int64_t)calls : 0),
                      .own = MAX(before->own, MIN(own, lifetime)),
                      .total = MAX(before->total, MIN(total, lifetime)),
                      .setup = MAX(before->setup, (int64_t)MIN(setup, (uint64_t)lifetime))};
}

typedef struct {
    uint32_t id;
    Counters added;
} Change;

static GArray *read_changes(const Collection *collection, CollectedLane *lane) {
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    uint64_t now_ticks = reading_ticks(collection, lane->tree.lane->wire);
    for (uint32_t id = 0; id < lane->tree.nodes->len; id++) {
        Counters *before = &g_array_index(lane->tree.counters, Counters, id);
        Counters now = read_counters(collection, tree_wire_node(&lane->tree, id), before, now_ticks);
        if (memcmp(&now, before, sizeof now) == 0)
            continue;
        Change change = {
            id,
            {now.calls - before->calls, now.own - before->own, now.total - before->total, now.setup - before->setup}};
        g_array_append_val(changes, change);
        g_hash_table_add(lane->changed_parts, GUINT_TO_POINTER(id / CHECKPOINT_NODES));
        *before = now;
    }
    return changes;
}

/* What one interval adds to a node. All but the first two are a context's, with all the nodes that share it. */
typedef struct {
    int64_t calls, outermost_ns;
    int64_t own_ns, hooks_ns, total_ns;
    bool is_active; /* it or one of its callees has changed */
} NodeTimes;

static int64_t whole_ns(double ns) { return (int64_t)MIN(ns, 1e18); }

/* Half of a call's hooks run on its own stopwatch, and half on that of the timed call around it. */
static void charge_hooks(const Collection *collection, const Tree *tree, NodeTimes *times, const Change *change) {
    const TreeNode *node = tree_node(tree, change->id);
    int64_t half_ns = whole_ns((double)change->added.calls * collection->timed_call_cost_ns / 2);
    uint32_t around = node->parent;
    while (around && !times[around].own_ns)
        around = tree_node(tree, around)->parent;
    int64_t setup_ns = (int64_t)collection_ns(collection, (uint64_t)change->added.setup);
    times[node->context].hooks_ns = add_capped(times[node->context].hooks_ns, half_ns + setup_ns);
    times[around].hooks_ns = add_capped(times[around].hooks_ns, half_ns);
}

static bool is_counted_now(const Tree *tree, uint32_t id) {
    return tree_function(tree, tree_node(tree, id)->function)->is_counted_now;
}

/* A counted function's time is its caller's until samples divide that. So is that of its few timed calls, since a
 * sample cannot tell them from the others. Without a caller, samples alone give it, if there are any. */
static void leave_counted_time_to_callers(const Collection *collection, const Tree *tree, NodeTimes *times) {
    for (uint32_t id = tree->nodes->len; id-- > 1;) {
        uint32_t caller = tree_node(tree, id)->caller;
        if (!times[id].own_ns || !is_counted_now(tree, id) || (!caller && !collection->sink.self))
            continue;
        times[caller].own_ns = add_capped(times[caller].own_ns, times[id].own_ns);
        times[id].own_ns = 0;
    }
}

static NodeTimes *time_nodes(const Collection *collection, const Tree *tree, const GArray *changes) {
    NodeTimes *times = g_new0(NodeTimes, tree->nodes->len);
    const Change *first = (const Change *)changes->data, *end = first + changes->len;
    for (const Change *change = first; change < end; change++) {
        NodeTimes *own = &times[change->id], *context = &times[tree_node(tree, change->id)->context];
        own->calls = change->added.calls;
        own->is_active = context->is_active = true;
        if (collection->run->is_untimed)
            continue;
        own->outermost_ns = (int64_t)collection_ns(collection, (uint64_t)change->added.total);
        context->own_ns = add_capped(context->own_ns, (int64_t)collection_ns(collection, (uint64_t)change->added.own));
    }
    leave_counted_time_to_callers(collection, tree, times);
    for (const Change *change = first; change < end; change++)
        if (!is_counted_now(tree, change->id))
            charge_hooks(collection, tree, times, change);
    for (uint32_t id = tree->nodes->len; id-- > 0;) {
        NodeTimes *own = &times[id], *caller = &times[tree_node(tree, id)->caller];
        own->hooks_ns = MIN(own->hooks_ns, own->own_ns); /* their cost is an average, and these may have been quicker */
        own->total_ns = add_capped(own->total_ns, own->own_ns);
        caller->total_ns = add_capped(caller->total_ns, own->total_ns);
        caller->is_active |= own->is_active;
    }
    return times;
}

/* A call that is still open, or that was when its process died, is as long as its node's total if it is the only one.
 */
static int64_t longest_call_ns(const Collection *collection, const Tree *tree, uint32_t id) {
    const Counters *counters = &g_array_index(tree->counters, Counters, id);
    if (collection->region->has_other_reader) /* the longest may have been before it */
        return 0;
    uint64_t ticks = PEEK(tree_wire_function(tree, tree_node(tree, id)->function)->max_ticks);
    if (counters->calls == 1 && PEEK(collection->region->header->visit) <= 1)
        ticks = MAX(ticks, (uint64_t)counters->total);
    return (int64_t)collection_ns(collection, ticks);
}

void collect_tell_measured(const Collection *collection, const CollectedLane *lane, MeasuredStack measured) {
    measured.pid = collection->pid;
    measured.thread = lane->thread;
    if (collection->sink.self && measured.stack)
        collection->sink.add(collection->sink.self, &measured);
}

static void add_inserted_calls(const Collection *collection, const CollectedLane *lane, const GArray *inserted,
                               int64_t total_ns) {
    for (guint i = 0; inserted && i < inserted->len; i++) {
        const InsertedCall *call = &g_array_index(inserted, InsertedCall, i);
        collect_tell_measured(collection, lane, (MeasuredStack){.stack = call->stack});
        Totals totals = {.total_ns = call->is_repeat ? 0 : total_ns, .estimated = true};
        run_add_to_function(collection->run, lane->thread, call->edge->callee, totals, 0);
        run_add_to_edge(collection->run, lane->thread, call->edge, totals);
    }
}

static void add_node_to_run(const Collection *collection, const CollectedLane *lane, uint32_t id,
                            const NodeTimes *times) {
    Run *run = collection->run;
    const Tree *tree = &lane->tree;
    const TreeNode *node = tree_node(tree, id);
    RunStack *stack = node->stack;
    if (!stack)
        return;
    Totals totals = {.calls = node->is_hidden ? 0 : times->calls,
                     .self_ns = times->own_ns - times->hooks_ns,
                     .estimated = is_counted_now(tree, id),
                     .self_estimated =
                         stack->function && g_hash_table_contains(lane->counts.callers_now, stack->function)};
    add_inserted_calls(collection, lane, node->inserted, times->total_ns);
    collect_tell_measured(collection, lane,
                          (MeasuredStack){.stack = stack, .self_ns = totals.self_ns, .hooks_ns = times->hooks_ns});
    stack->has_hooks = true;
    run_add_to_stack(run, lane->thread, stack, totals);
    /* The stack need not be its caller's child: calls may be inserted, or it may be cut where the shim's is not. */
    if (times->total_ns)
        run_move_total(run, lane->thread, tree_node(tree, node->caller)->stack, stack,
                       (Totals){.total_ns = times->total_ns});
    if (!stack->function)
        return;
    if (!node->is_repeat && !node->is_hidden) /* a full tree's stacks no longer have all their callees */
        totals.total_ns = tree->is_full ? times->outermost_ns : times->total_ns;
    run_add_to_function(run, lane->thread, stack->function, totals,
                        node->is_hidden ? 0 : longest_call_ns(collection, tree, id));
    totals.self_ns = 0;
    if (node->edge)
        run_add_to_edge(run, lane->thread, node->edge, totals);
}

static void add_to_run(const Collection *collection, const CollectedLane *lane, const NodeTimes *times) {
    RunSums *sums = &collection->run->unstored;
    for (uint32_t id = 1; id < lane->tree.nodes->len; id++) {
        sums->overhead_ns = add_capped(sums->overhead_ns, times[id].hooks_ns);
        if (times[id].is_active)
            add_node_to_run(collection, lane, id, &times[id]);
    }
}

void collect_skip_past(const Collection *collection, CollectedLane *lane) {
    lane->marks.tenancy = PEEK(lane->tree.lane->wire->tenancy);
    g_array_unref(read_changes(collection, lane));
    for (int i = 0; i < METERS; i++)
        meter_read(&lane->meters[i], NULL, NULL);
}

/* If the lane has had several threads since the last collection, what it has counted is none's in particular. */
static void choose_thread(const Collection *collection, CollectedLane *lane) {
    Run *run = collection->run;
    WireLane *wire = lane->tree.lane->wire;
    char name[WIRE_THREAD_NAME_SIZE + 1] = {0};
    memcpy(name, wire->thread_name, WIRE_THREAD_NAME_SIZE);
    uint32_t tid = wire->tid;
    uint64_t tenancy = wire->tenancy;
    bool is_shared = (tenancy + 1) / 2 > lane->marks.tenancy / 2 + 1, had_thread = lane->marks.tenancy % 2;
    if (is_shared && had_thread && lane->thread)
        threads_mark_partial(run, lane->thread);
    if (!lane->thread || tenancy != lane->marks.tenancy) {
        g_autofree char *command = describe_command(&collection->region->identity);
        commands_note(run, collection->pid, command);
    }
    lane->thread = threads_choose(run, collection->pid, is_shared ? 0 : tid);
    threads_name(run, lane->thread, name);
    if (lane->thread->pid)
        lane->thread->rank_plus_one = collection->region->identity.rank_plus_one;
    if (lane->shared_last_collection && had_thread)
        threads_mark_partial(run, lane->thread);
    lane->shared_last_collection = is_shared;
}

void collect_counters(const Collection *collection, CollectedLane *lane) {
    uint64_t tenancy = lane->tree.lane->wire->tenancy;
    g_autoptr(GArray) changes = read_changes(collection, lane);
    if (changes->len || counts_have_risen(&lane->counts) || tenancy != lane->marks.tenancy || !lane->thread)
        choose_thread(collection, lane);
    lane->marks_have_changed |= tenancy != lane->marks.tenancy;
    lane->marks.tenancy = tenancy;
    counts_add_to_run(&lane->counts, &lane->tree, collection->run, lane->thread);
    if (changes->len == 0)
        return;
    g_autofree NodeTimes *times = time_nodes(collection, &lane->tree, changes);
    add_to_run(collection, lane, times);
}
