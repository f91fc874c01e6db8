#include "daemon/regions/counts.h"

#include "daemon/regions/callers.h"
#include "schema/model/rules.h"
#include "schema/model/stacks.h"

typedef struct {
    uint32_t function;
    RunEdge *edge; /* NULL if the call is hidden, or makes no sense */
    int64_t unadded;
} CountedCall;

void counts_init(Counts *counts) {
    *counts = (Counts){.calls = g_array_new(FALSE, FALSE, sizeof(CountedCall)),
                       .only_stacks = g_hash_table_new(NULL, NULL),
                       .callers_now = g_hash_table_new(NULL, NULL)};
}

void counts_clear(Counts *counts) {
    g_array_unref(counts->calls);
    g_hash_table_unref(counts->only_stacks);
    g_hash_table_unref(counts->callers_now);
}

static CountedCall *call_at(const Counts *counts, guint index) {
    return &g_array_index(counts->calls, CountedCall, index);
}

static bool is_shown(const Run *run, const RunFunction *function) {
    return function && rules_advice(run, function) != WIRE_SKIP;
}

/* Takes `callers` over, which may be NULL. */
static RunFunction *innermost_shown(const Run *run, GArray *callers) {
    RunFunction *found = NULL;
    for (guint i = 0; callers && i < callers->len; i++)
        if (is_shown(run, g_array_index(callers, Caller, i).function))
            found = g_array_index(callers, Caller, i).function;
    g_clear_pointer(&callers, g_array_unref);
    return found;
}

/* Whether the lane has had the region directly in that function. Its newest nodes have no stacks yet. */
static bool is_region_of(const Tree *tree, uint32_t region, const RunFunction *function) {
    for (uint32_t first = 0; first < tree->node_view.count; first++) {
        const RunFunction *host = NULL;
        WireNodeKey key = tree_wire_node(tree, first)->key;
        bool is_region = key.function == region;
        for (uint32_t id = first; is_region && key.parent < id; is_region = host && host->is_region) {
            key = tree_wire_node(tree, id = key.parent)->key;
            host = key.function < tree->functions->len ? tree_function(tree, key.function)->stored : NULL;
        }
        if (host == function)
            return true;
    }
    return false;
}

static RunFunction *find_caller(const WireCountKey *key, Tree *tree, Names *names, Run *run) {
    RunFunction *of_shim = tree_resolve_function(tree, key->caller, key->returns_to_caller, names, run);
    GArray *nearest = callers_of_call(names, run, key->hook, key->site, tree_function(tree, key->function)->stored);
    bool is_direct = key->returns_to_caller == key->site;
    RunFunction *caller = innermost_shown(run, nearest || is_direct ? nearest : callers_at(names, run, key->site));
    if (!caller && !is_direct)
        caller = innermost_shown(run, callers_at(names, run, key->returns_to_caller));
    bool is_shims =
        is_shown(run, of_shim) && (!caller || (of_shim->is_region && is_region_of(tree, key->caller, caller)));
    return is_shims ? of_shim : caller;
}

void counts_extend(Counts *counts, const Meter *meter, Tree *tree, Names *names, Run *run) {
    guint first = counts->calls->len;
    if (meter->view.count)
        tree_note_hooks(tree, names, run);
    g_autofree WireCount *records = g_new(WireCount, meter->view.count - first);
    for (guint i = first; i < meter->view.count; i++) {
        WireCount *record = &records[i - first];
        meter_copy(meter, i, record);
        RunFunction *function = tree_resolve_function(tree, record->key.function, record->key.hook, names, run);
        if (function)
            callers_note_hook(names, run, record->key.hook, function);
    }
    for (guint i = first; i < meter->view.count; i++) {
        const WireCountKey *key = &records[i - first].key;
        CountedCall call = {.function = key->function};
        RunFunction *function = tree_resolve_function(tree, key->function, key->hook, names, run);
        if (is_shown(run, function)) {
            RunFunction *caller = find_caller(key, tree, names, run);
            SourceLine site = names_call_site(names, &(WireNodeKey){.site = key->site, .hook = key->hook});
            call.edge = run_edge(run, caller, function, site);
            function->is_counted = true;
        }
        g_array_append_val(counts->calls, call);
    }
}

static bool read_count(uint32_t index, const void *now, const void *before, void *counts) {
    int64_t calls = meter_rise(((const WireCount *)now)->calls, ((const WireCount *)before)->calls);
    call_at(counts, index)->unadded = call_at(counts, index)->edge ? calls : 0;
    return calls;
}

void counts_read(Counts *counts, Meter *meter) { meter_read(meter, read_count, counts); }

bool counts_have_risen(const Counts *counts) {
    for (guint i = 0; i < counts->calls->len; i++)
        if (call_at(counts, i)->unadded)
            return true;
    return false;
}

/* A NULL `stack` stands for several. Returns whether that is news. */
static bool note_stack(Counts *counts, RunFunction *function, RunStack *stack) {
    void *known;
    bool is_known = g_hash_table_lookup_extended(counts->only_stacks, function, NULL, &known);
    if (is_known && (!known || known == stack))
        return false;
    g_hash_table_insert(counts->only_stacks, function, is_known ? NULL : stack);
    return true;
}

/* NULL if the call may have several. */
static RunStack *stack_of_call(const Counts *counts, Run *run, const RunEdge *edge) {
    RunStack *caller = g_hash_table_lookup(counts->only_stacks, edge->caller);
    return caller || !edge->caller ? run_stack(run, caller, edge->callee) : NULL;
}

/* A caller may have been entered where the lane could not see it: before a fork, or during a pause. */
static void follow_edges(Counts *counts, Run *run, bool waits_for_callers) {
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (guint i = 0; i < counts->calls->len; i++) {
            const RunEdge *edge = call_at(counts, i)->edge;
            if (edge &&
                (!waits_for_callers || !edge->caller || g_hash_table_contains(counts->only_stacks, edge->caller)))
                has_news |= note_stack(counts, edge->callee, stack_of_call(counts, run, edge));
        }
    }
}

static void find_only_stacks(Counts *counts, const Tree *tree, Run *run) {
    if (counts->placed_calls == counts->calls->len && counts->placed_nodes == tree->nodes->len)
        return;
    for (; counts->placed_nodes < tree->nodes->len; counts->placed_nodes++) {
        const TreeNode *node = tree_node(tree, counts->placed_nodes);
        if (node->stack && node->stack->function)
            note_stack(counts, node->stack->function, node->stack);
    }
    counts->placed_calls = counts->calls->len;
    follow_edges(counts, run, true);
    follow_edges(counts, run, false);
}

static void add_call(Counts *counts, Run *run, RunThread *thread, const CountedCall *call) {
    RunEdge *edge = call->edge;
    Totals totals = {.calls = call->unadded, .estimated = !run->is_untimed, .self_estimated = !run->is_untimed};
    run_add_to_function(run, thread, edge->callee, totals, 0);
    run_add_to_edge(run, thread, edge, totals);
    RunStack *stack = stack_of_call(counts, run, edge);
    if (stack)
        run_add_to_stack(run, thread, stack, totals);
    else
        run_add_calls_without_stack(run, thread, edge, totals.calls);
    g_hash_table_add(counts->callers_now, edge->caller);
}

void counts_add_to_run(Counts *counts, Tree *tree, Run *run, RunThread *thread) {
    g_hash_table_remove_all(counts->callers_now);
    for (guint i = 0; counts->calls->len && i < tree->functions->len; i++)
        tree_function(tree, i)->is_counted_now = false;
    for (guint i = 0; i < counts->calls->len; i++) {
        CountedCall *call = call_at(counts, i);
        if (!call->unadded)
            continue;
        find_only_stacks(counts, tree, run);
        add_call(counts, run, thread, call);
        tree_function(tree, call->function)->is_counted_now = true;
        call->unadded = 0;
    }
}
