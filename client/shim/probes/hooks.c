/* The hooks' slow paths: timed calls, a counted call's first, and a thread's first. */
#include "client/shim/probes/hooks.h"

#include "client/shim/probes/counted_calls.h"
#include "client/shim/probes/hook_call.h"
#include "client/shim/probes/timed/repair.h"
#include "client/shim/probes/timed/tree.h"
#include "client/shim/probes/visit.h"

enum { PAUSED_EXITS_BETWEEN_PATCHES = 1021 }; /* prime, so that no loop hides one of its exits */

#define IN_HOOK __attribute__((always_inline)) static inline

__attribute__((noinline)) static bool count_if_counted(Lane *lane, const Hook *hook, const Node *node,
                                                       uint64_t orders) {
    Probe *probe = node && !node->is_stale ? node->probe : tree_probe_of(lane, hook->key);
    if (!probe || probe_is_timed(probe))
        return false;
    counted_calls_enter(lane, hook, probe, orders);
    if (!lane->outer && lane_now(lane) >= lane->next_tending_ticks)
        visit_tend(lane);
    return true;
}

/* A function that is patched although it has hooks has begun already when its own entry hook fires. */
__attribute__((cold, noinline)) static bool is_stood_in_for(Lane *lane, const Hook *hook, bool is_entry) {
    Frame *top = lane->top;
    bool is_bare = is_entry ? key_is_bare(hook->key) : hook->key.function == ANY_BARE_FUNCTION;
    bool is_own = is_bare ? hook->sp + (is_entry ? sizeof(uintptr_t) : 0) == frame_slot(top)
                          : hook->key.function == top->node->key.function;
    if (hook->is_patch || !is_own || !node_is_patched(top->node) || (is_entry && top->has_had_hook))
        return false;
    return top->has_had_hook = true;
}

/* With a fence at each end, a timed function's work cannot overlap its hooks', whose duration is later taken off. */
IN_HOOK void enter(Hook hook, bool can_be_counted) {
    uint64_t orders = process_orders();
    Admission admission = threads_enter(&hook, true);
    if (unlikely(!admission.door))
        return;
    Lane *lane = admission.door->lane;
    Node *node = tree_find_child(lane, lane->top->node, hook.key);
    if (likely(tree_fits(node, lane->top, &hook) && probe_is_timed(node->probe)))
        calls_begin(lane, node, hook.sp, 0);
    else if ((likely(!lane->top->node->probe->stands_in_for_hooks) || !is_stood_in_for(lane, &hook, true)) &&
             !count_if_counted(lane, &hook, node, orders))
        repair_and_begin(lane, &hook);
    if (unlikely(!can_be_counted) && lane->top->node->key.hook == hook.key.hook)
        lane->top->node->probe->stays_timed = true;
    visit_end(admission);
    machine_fence();
}

__attribute__((noinline)) static void end_unusually(Lane *lane, const Hook *hook, uintptr_t returns_to,
                                                    uint64_t orders) {
    repair_and_end(lane, hook);
    CallKey key = {.function = hook->key.function, .hook = returns_to};
    Probe *probe = probes_any_were_counted ? counted_calls_probe_of_exit(lane->rules, key) : NULL;
    if (!probe || probe_is_timed(probe))
        return;
    calls_drop_counted(lane);
    counted_calls_exit(lane, key, hook->is_patch, probe, orders);
}

__attribute__((cold, noinline)) static void exit_while_paused(uintptr_t function, uintptr_t returns_to) {
    thread_door.paused_exits = PAUSED_EXITS_BETWEEN_PATCHES;
    const Region *region = process_page.region;
    if (!region || quiet_depth || !wire_is_paused(region->header))
        return;
    Quiet quiet = quiet_begin();
    counted_calls_exit_while_paused(region, (CallKey){.function = function, .hook = returns_to});
    quiet_end(quiet);
}

IN_HOOK void leave(Hook hook, uintptr_t returns_to) {
    machine_fence();
    uint64_t orders = process_orders();
    Admission admission = threads_enter(&hook, false);
    if (unlikely(!admission.door)) {
        if (thread_door.paused_exits < 0)
            exit_while_paused(hook.key.function, returns_to);
        return;
    }
    Lane *lane = admission.door->lane;
    if (likely(exit_matches(lane->top, hook.key, hook.sp)))
        (hook.is_patch ? calls_end_with_tail_callers : calls_end)(lane);
    else if (likely(!lane->top->node->probe->stands_in_for_hooks) || !is_stood_in_for(lane, &hook, false))
        end_unusually(lane, &hook, returns_to, orders);
    visit_end(admission);
}

IN_HOOK Hook hook_at(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer) {
    CallKey key = {.function = function, .site = site, .hook = *(const uintptr_t *)sp};
    return (Hook){.key = key, .sp = sp, .frame_pointer = frame_pointer};
}

void profshim_enter_slowly(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer) {
    enter(hook_at(function, site, sp, frame_pointer), true);
}

void profshim_exit_slowly(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer) {
    leave(hook_at(function, site, sp, frame_pointer), *(const uintptr_t *)sp);
}

/* A nested function has put its static chain above the hook's slot, where the fast path expects the call site. */
void profshim_enter_bare_slowly(const uintptr_t *sp, uintptr_t frame_pointer) {
    uintptr_t returns_to = sp[0];
    bool is_nested = hook_call_is_in_nested_function(returns_to);
    sp += is_nested;
    enter((Hook){.key = {.function = returns_to, .site = sp[1], .hook = returns_to},
                 .sp = (uintptr_t)sp,
                 .frame_pointer = frame_pointer},
          !is_nested);
}

/* The frame is gone, so it is as if the function had jumped to an exit hook. */
void profshim_exit_bare_slowly(const uintptr_t *sp, uintptr_t frame_pointer) {
    leave((Hook){.key = {.function = ANY_BARE_FUNCTION, .site = sp[1], .hook = sp[1]},
                 .sp = (uintptr_t)(sp + 1),
                 .frame_pointer = frame_pointer},
          sp[0]);
}

void hooks_enter_patched(const Hook *hook) { enter(*hook, true); }

bool hooks_enter_by_tail_call(const Hook *hook) {
    uint64_t orders = process_orders();
    Hook as_called = *hook;
    as_called.key.site = ((const uintptr_t *)hook->sp)[1];
    Admission admission = threads_enter(&as_called, true);
    if (!admission.door)
        return false;
    Lane *lane = admission.door->lane;
    bool is_seen_to = !count_if_counted(lane, hook, NULL, orders) && repair_and_begin_tail_call(lane, hook);
    visit_end(admission);
    machine_fence();
    return is_seen_to;
}

void hooks_leave_patched(const Hook *hook, uintptr_t returns_to) { leave(*hook, returns_to); }
