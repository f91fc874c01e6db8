#include "client/shim/probes/callers.h"

#include "client/shim/probes/hook_call.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/timed/tree.h"
#include "client/shim/probes/timed/unwind.h"

enum { FIRST_ROOM = 64, GROWTH = 8 };

static bool is_visible(Lane *lane, const HookedCode *code) {
    if (code && !code->probe->is_hidden && (lane->region->identity.modes & WIRE_MODE_FILTERED)) {
        Setup setup = lane_setup_begin(lane);
        const Function *function = tree_function_of(lane, code->entry);
        code->probe->is_hidden = function && PEEK(function->wire->advice) == WIRE_SKIP;
        lane_setup_end(lane, setup);
    }
    return code && !code->probe->is_hidden;
}

/* gcc moves a function's unlikely code into a piece that has no entry hook. The call of the function then tells whose
 * frame it is. A patched function's pieces are known, and it may have left by a tail call. */
static const HookedCode *code_of_frame(const Unwinder *unwinder) {
    const HookedCode *code = probes_find_code(unwinder->code_start);
    if (code)
        return code;
    uintptr_t calling_code = frame_rule_cached(unwinder->cache, unwinder->returns_to)->code_start;
    uintptr_t called = hook_call_direct_target(calling_code, unwinder->returns_to);
    code = probes_find_code(called);
    return code && code->entry.hook != wire_patch_hook(called) ? code : NULL;
}

/* Where unwinding fails, the shadow stack is the best that is known. */
static Caller top_as_caller(const Lane *lane) {
    const Frame *frame = lane->top;
    while (frame > lane->frames && wire_is_name(frame->node->function->address))
        frame--;
    CallKey key = frame->node->key;
    return (Caller){
        .entry = {.function = key.function, .hook = key.hook}, .returned_to = key.hook, .probe = frame->node->probe};
}

static Caller nearest_function(Lane *lane, const Hook *hook) {
    const HookedCode *host = probes_code_around(lane->unwinding_rules, hook->key.hook),
                     *code = probes_code_around(lane->unwinding_rules, hook->key.site);
    if (host && host->entry.hook != hook->key.hook && is_visible(lane, host)) /* it is inlined */
        return (Caller){.entry = host->entry, .returned_to = hook->key.site, .probe = host->probe};
    if (is_visible(lane, code))
        return (Caller){.entry = code->entry, .returned_to = hook->key.site, .probe = code->probe};
    Unwinder unwinder;
    bool is_steady = true, is_known = unwind_start(&unwinder, hook, lane->unwinding_rules);
    while (is_known) {
        Caller caller = {.returned_to = unwinder.returns_to, .slot = (const uintptr_t *)unwinder.slot};
        if (!(is_known = unwind_step(&unwinder))) {
            Caller top = top_as_caller(lane);
            top.slot = is_steady && lane->top == lane->frames ? caller.slot : NULL;
            return top;
        }
        is_steady &= !unwinder.was_interrupted;
        if (is_visible(lane, code = probes_find_code(unwinder.code_start)))
            return (Caller){.entry = code->entry,
                            .returned_to = is_steady ? caller.returned_to : code->entry.hook,
                            .slot = is_steady ? caller.slot : NULL,
                            .probe = code->probe};
    }
    return top_as_caller(lane);
}

static Probe *probe_of_code(const Node *node) {
    const HookedCode *code = probes_find_code(node->host.code_start);
    return code ? code->probe : node->probe;
}

/* A function with regions stays timed, so its regions are on top of the shadow stack if it is the nearest caller. */
Caller callers_nearest(Lane *lane, const Hook *hook) {
    Caller caller = nearest_function(lane, hook);
    const Node *top = lane->top->node, *host = top;
    while (wire_is_name(host->function->address))
        host = host->parent;
    if (host != top && (caller.probe == host->probe || caller.probe == probe_of_code(host)))
        caller.region = top->function;
    return caller;
}

void callers_note_region(Lane *lane, const Node *host) {
    if (likely(host->probe->has_regions) || wire_is_name(host->function->address))
        return;
    Setup setup = lane_setup_begin(lane);
    probe_of_code(host)->has_regions = host->probe->has_regions = true;
    process_forget_counted_hooks();
    lane_setup_end(lane, setup);
}

static bool note_caller(Lane *lane, size_t index, CallKey key) {
    CallerList *list = &lane->callers;
    if (index == list->room) {
        size_t room = index ? index * GROWTH : FIRST_ROOM;
        Setup setup = lane_setup_begin(lane);
        CallKey *keys = arena_allocate(&lane->arena, room * sizeof *keys);
        for (size_t i = 0; keys && i < index; i++)
            keys[i] = list->keys[i];
        if (keys)
            *list = (CallerList){keys, room};
        lane_setup_end(lane, setup);
        if (!keys)
            return false;
    }
    list->keys[index] = key;
    return true;
}

static Node *descend(Lane *lane, size_t count) {
    Node *node = lane->top->node;
    while (count--) {
        Node *callee = tree_find_or_add(lane, node, lane->callers.keys[count]);
        node = callee ? callee : node;
    }
    return node;
}

static bool is_in_frame(const Unwinder *unwinder, const Frame *frame) {
    return unwinder->slot == frame_slot(frame) && unwinder->returns_to == frame->node->host.returns_to;
}

/* A handler's first call hangs beneath the top of the lane whose hook it has interrupted. */
static const Frame *innermost_timed_call(const Lane *lane) {
    while (lane->top == lane->frames && lane->outer)
        lane = lane->outer;
    return lane->top;
}

Node *callers_node(Lane *lane, const Hook *hook, bool must_meet_top) {
    const Frame *top = must_meet_top ? lane->top : innermost_timed_call(lane);
    size_t count = 0, in_handler = SIZE_MAX;
    Unwinder unwinder;
    if (!probes_any_were_counted)
        return must_meet_top ? NULL : lane->top->node;
    for (bool is_known = unwind_start(&unwinder, hook, lane->unwinding_rules); is_known;
         is_known = unwind_step(&unwinder)) {
        if (unwinder.was_interrupted && must_meet_top)
            return NULL;
        if (unwinder.was_interrupted && lane->outer && in_handler == SIZE_MAX)
            in_handler = count;
        if (is_in_frame(&unwinder, top))
            return must_meet_top && unwinder.code_start != top->node->host.code_start ? NULL : descend(lane, count);
        const HookedCode *code = code_of_frame(&unwinder);
        if (!code || (unwinder.steps == 1 && code->entry.hook == hook->key.hook))
            continue;
        if (must_meet_top && (top == lane->frames || unwinder.slot > frame_slot(top)))
            return NULL;
        /* The interrupted hook had not yet brought its top up to date, so nothing says which calls are missing. */
        if (in_handler != SIZE_MAX && top->node->parent && unwinder.slot > frame_slot(top))
            return descend(lane, in_handler);
        count += note_caller(lane, count, (CallKey){code->entry.function, unwinder.returns_to, code->entry.hook});
    }
    return must_meet_top ? NULL : descend(lane, count);
}

Node *callers_repeat(Lane *lane, const Node *last, const Node *base) {
    size_t count = 0;
    const Node *node = last;
    for (; node != base && node->key.hook && !node->is_stale; node = node->parent)
        count += note_caller(lane, count, node->key);
    return descend(lane, node == base || count == 0 ? count : 1); /* a cut has left only the last of them certain */
}
