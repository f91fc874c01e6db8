/* The slow paths of patched entries and exits. They are the hooks', with a function's set-up and captures around them.
 */
#include "client/shim/probes/hook_call.h"
#include "client/shim/probes/hooks.h"
#include "client/shim/probes/visit.h"
#include "client/shim/trace/capture.h"
#include "client/shim/trace/record.h"

static Hook entry_of(const TracedFunction *traced, const uintptr_t *sp, uintptr_t frame_pointer) {
    return (Hook){.key = {.function = traced->function, .site = sp[1], .hook = traced->hook},
                  .sp = (uintptr_t)sp,
                  .frame_pointer = frame_pointer,
                  .is_patch = true};
}

/* Not before its first call: a function that was entered before it had probes is no counted caller of others. */
__attribute__((cold, noinline)) static void set_up(TracedFunction *traced) {
    const WirePlan *plan = (const WirePlan *)((char *)traced - wire_stub_record(traced->index));
    const WirePlanFunction *planned = &WIRE_PLAN_PART(plan, WirePlanFunction, functions)[traced->index];
    const uint32_t *pieces = WIRE_PLAN_PART(plan, uint32_t, pieces) + planned->pieces.first;
    Quiet quiet = quiet_begin();
    Probe *probe = probes_find_or_add_function(traced->function);
    for (uint32_t i = 0; probe && i < planned->pieces.count; i++)
        probes_add_code(traced->function - planned->home + pieces[i],
                        (CallKey){.function = traced->function, .hook = traced->hook}, probe);
    if (probe && planned->outcome == WIRE_PLAN_COUNTED) {
        probe->has_no_exits = true;
        probes_count(probe);
    } else if (probe) {
        probe->stays_timed = traced->stays_timed;
        probe->stands_in_for_hooks = traced->has_hooks;
        if (!traced->known_until)
            probes_time_again(probe);
    }
    traced->known_until = (uint16_t)(process_unloads + 1);
    quiet_end(quiet);
}

/* NULL, and no visit_end(), unless the call is a timed one. */
static Lane *visit_call(Visit *visit, const Hook *entry) {
    Lane *lane = visit_begin(visit, entry);
    if (!lane || (lane->top->node->key.function == entry->key.function && lane->top->sp == entry->sp))
        return lane;
    visit_end(*visit);
    return NULL;
}

__attribute__((always_inline)) static inline void enter(uintptr_t *sp, uintptr_t frame_pointer,
                                                        const KeptRegisters *kept, bool is_tail_call) {
    if (unlikely(quiet_depth))
        return;
    TracedFunction *traced = hook_call_record(sp[0]);
    if (unlikely(PEEK(traced->known_until) != (uint16_t)(process_unloads + 1)))
        set_up(traced);
    Hook entry = entry_of(traced, sp, frame_pointer);
    if (is_tail_call) {
        Hook jump = entry;
        jump.key.site = traced->hook + hook_call_jump_distance(sp[0]);
        if (hooks_enter_by_tail_call(&jump))
            sp[0] = hook_call_after_exit(sp[0]);
    } else {
        hooks_enter_patched(&entry);
    }
    Visit visit;
    Lane *lane = unlikely(traced->capture) ? visit_call(&visit, &entry) : NULL;
    if (!lane)
        return;
    capture_arguments(lane, traced->capture, kept);
    visit_end(visit);
}

void profshim_enter_patched_slowly(uintptr_t *sp, uintptr_t frame_pointer, const uint64_t *general,
                                   const uint8_t *vectors) {
    enter(sp, frame_pointer, &(KeptRegisters){general, vectors, (uintptr_t)(sp + 1)}, false);
}

void profshim_enter_by_tail_call_slowly(uintptr_t *sp, uintptr_t frame_pointer, const uint64_t *general,
                                        const uint8_t *vectors) {
    enter(sp, frame_pointer, &(KeptRegisters){general, vectors, (uintptr_t)(sp + 1)}, true);
}

void profshim_exit_patched_slowly(const uintptr_t *sp, uintptr_t frame_pointer, const uint64_t *general,
                                  const uint8_t *vectors) {
    const TracedFunction *traced = hook_call_record(sp[0]);
    Hook hook = entry_of(traced, sp, frame_pointer);
    Visit visit;
    Lane *lane = unlikely(traced->capture) ? visit_call(&visit, &hook) : NULL;
    if (lane) {
        capture_result(lane, traced->capture, &(KeptRegisters){general, vectors, (uintptr_t)(sp + 1)},
                       hook_call_precedes_tail_call(sp[0]));
        visit_end(visit);
    }
    hook.key.hook = hook.key.site; /* the frame is gone, so it is as if the function had jumped to an exit hook */
    hook.sp += sizeof(uintptr_t);
    hooks_leave_patched(&hook, sp[0]);
}
