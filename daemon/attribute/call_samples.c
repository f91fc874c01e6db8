#include "daemon/attribute/call_samples.h"

#include "schema/model/stacks.h"

enum { DEEPEST_CALLEE = 64 };

typedef struct {
    Run *run;
    RunStack *root;
    const RunFunction *function; /* that samples show for the call: for a region, the one around it */
    guint level;                 /* which of that function's frames is the call's, in recursion; the outermost is 1 */
    GPtrArray *callees;          /* the stacks that the shim has reported inside the call */
} Placing;

static RunStack *outside_regions(RunStack *stack) {
    while (stack && stack->function && stack->function->is_region)
        stack = stack->parent;
    return stack;
}

static GPtrArray *reported_callees(const KeptCall *call) {
    GPtrArray *callees = g_ptr_array_new();
    for (guint i = 0; call->parts && i < call->parts->len; i++) {
        RunStack *stack = g_array_index(call->parts, CallPart, i).stack;
        for (int steps = 0; stack && stack != call->stack && steps < DEEPEST_CALLEE; steps++, stack = stack->parent) {
            if (g_ptr_array_find(callees, stack, NULL))
                break;
            g_ptr_array_add(callees, stack);
        }
    }
    return callees;
}

static RunStack *reported_callee(const Placing *placing, RunStack *caller, const RunFunction *function) {
    for (guint i = 0; i < placing->callees->len; i++) {
        RunStack *stack = placing->callees->pdata[i];
        if (same_name(stack->function, function) && outside_regions(stack->parent) == outside_regions(caller))
            return stack;
    }
    RunStack *place = caller;
    while (place && !same_name(place->function, function))
        place = place->parent;
    return place && run_stack_goes_back(caller, place) ? place : NULL;
}

static guint places_in(const RunStack *stack, const RunFunction *function) {
    guint count = 0;
    for (; stack; stack = stack->parent)
        count += same_name(stack->function, function);
    return count;
}

/* The frames of the stack's function, up to the last that is cut back to this place. */
static guint count_frames(const Chain *chain, const RunStack *stack) {
    guint count = 0, places = stack ? places_in(stack, stack->function) : 0;
    for (guint i = 0; stack && i < chain->count && (count < places || places_in(stack, chain->functions[i])); i++)
        count += same_name(chain->functions[i], stack->function);
    return count;
}

/* The shim's stacks lack the code without hooks that lies between two functions with them, so that is passed over. */
static RunStack *place(const Placing *placing, const Chain *chain) {
    guint depth = 0;
    for (guint level = 0; level < placing->level && depth <= chain->count; level++)
        depth = chain_find(chain, placing->function, depth) + 1;
    if (depth > chain->count) {
        RunFunction *innermost = chain->count ? chain->functions[chain->count - 1] : NULL;
        bool is_withheld = innermost && g_str_equal(innermost->name, RUN_WITHHELD);
        return is_withheld ? run_stack(placing->run, placing->root, innermost) : placing->root;
    }
    RunStack *stack = placing->root;
    for (guint i = depth; i < chain->count; i++) {
        RunStack *callee = reported_callee(placing, stack, chain->functions[i]);
        stack = callee ? callee : stack;
        depth = callee ? i + 1 : depth;
    }
    return run_stack_of_chain(placing->run, stack, chain->functions + depth, chain->count - depth);
}

static void add_sample(KeptCall *call, GHashTable *places, CallSample sample) {
    void *key = (char *)sample.stack + sample.state;
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (!place) {
        g_hash_table_insert(places, key, GUINT_TO_POINTER(g_array_append_val(call->samples, sample)->len));
        return;
    }
    CallSample *known = &g_array_index(call->samples, CallSample, place - 1);
    known->count += sample.count;
    known->ns += sample.ns;
    known->end_ns = sample.end_ns;
}

void call_samples_add(Run *run, KeptCall *call, const GArray *timeline, int64_t start_ns) {
    int64_t end_ns = start_ns + call->duration_ns;
    guint first = timeline_first_ending_after(timeline, start_ns), end = first;
    const RunStack *sampled = outside_regions(call->stack);
    Placing placing = {run, call->stack, sampled ? sampled->function : NULL, G_MAXUINT, NULL};
    for (; end < timeline->len && timeline_at(timeline, end)->start_ns <= end_ns; end++) {
        guint frames = count_frames(timeline_at(timeline, end)->chain, sampled);
        placing.level = frames ? MIN(placing.level, frames) : placing.level;
    }
    if (first == end)
        return;
    g_autoptr(GPtrArray) callees = reported_callees(call);
    placing.callees = callees;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    call->samples = g_array_new(FALSE, FALSE, sizeof(CallSample));
    for (guint i = first; i < end; i++) {
        const Moment *moment = timeline_at(timeline, i);
        int64_t ns = moment_ns_within(moment, start_ns, end_ns);
        if (!ns)
            continue;
        RunStack *stack = place(&placing, moment->chain);
        /* A stack that only this sample has met was not counted, so its calls are unknown and not 0. */
        run_move_total(run, NULL, call->stack, stack, (Totals){.sampled = true});
        add_sample(call, places,
                   (CallSample){.stack = stack,
                                .state = moment->state,
                                .count = moment->count,
                                .ns = ns,
                                .end_ns = call->start_ns + MIN(moment->end_ns, end_ns) - start_ns});
    }
}
