/* The hooks' slow paths: timed calls, new nodes, repairs, and a thread's first call. */
#include "client/shim/hooks.h"

#include "client/shim/assembly.h"
#include "client/shim/calls.h"
#include "client/shim/hooks_layout.h"
#include "client/shim/process.h"
#include "client/shim/repair.h"
#include "client/shim/tree.h"
#include "client/shim/visit.h"

#include <cpuid.h>

LIES_AT(0, ProcessPage, generation);
LIES_AT(PROCESS_IS_PAUSED, ProcessPage, is_paused);
LIES_AT(DOOR_GATE, Door, gate);
LIES_AT(DOOR_LANE, Door, lane);
LIES_AT(LANE_WIRE, Lane, wire);
LIES_AT(LANE_TOP, Lane, top);
LIES_AT(LANE_SHORTCUTS, Lane, shortcuts);
LIES_AT(LANE_SHORTCUT_MASK, Lane, shortcut_mask);
LIES_AT(SHARED_POSITION, WireLane, position);
LIES_AT(SHARED_COUNTDOWN, WireLane, countdown);
LIES_AT(SHORTCUT_FUNCTION, Shortcut, key.function);
LIES_AT(SHORTCUT_SITE, Shortcut, key.site);
LIES_AT(SHORTCUT_HOOK, Shortcut, key.hook);
LIES_AT(SHORTCUT_PARENT_ID, Shortcut, parent_id);
LIES_AT(SHORTCUT_EXIT_OFFSET, Shortcut, exit_offset);
LIES_AT(SHORTCUT_DROP, Shortcut, drop);
LIES_AT(SHORTCUT_POSITION, Shortcut, position);
LIES_AT(SHORTCUT_CALLS, Shortcut, calls);
LIES_AT(SHORTCUT_NODE, Shortcut, node);
LIES_AT(FRAME_NODE, Frame, node);
LIES_AT(FRAME_SP, Frame, sp);
LIES_AT(FRAME_EXIT_SP, Frame, exit_sp);
LIES_AT(FRAME_POSITION, Frame, position);
LIES_AT(FRAME_COUNTED_FUNCTION, Frame, counted_function);
_Static_assert(sizeof(Frame) == FRAME_SIZE && sizeof(Shortcut) == 1 << SHORTCUT_SIZE_BITS, "hooks_layout.h: sizes");

static inline Hook hook_at(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer) {
    CallKey key = {.function = function, .site = site, .hook = *(const uintptr_t *)sp};
    return (Hook){.key = key, .sp = sp, .frame_pointer = frame_pointer};
}

static inline void leave_thread_door(uintptr_t generation) {
    if (unlikely(thread_door.lane->last_ticks >= thread_door.lane->next_tending_ticks))
        visit_tend(thread_door.lane);
    door_leave(&thread_door, generation);
}

/* With a fence at each end, a timed function's work cannot overlap its hooks', whose duration is later taken off. */
static inline void finish_entering(uintptr_t generation) {
    leave_thread_door(generation);
    if (!thread_door.lane->top->counted_function)
        __asm__ volatile("lfence");
}

static inline void begin(Lane *lane, Hook hook) {
    Node *node = tree_find_child(lane, lane->top->node, hook.key);
    if (tree_fits(node, lane->top, &hook))
        calls_begin(lane, node, hook.sp);
    else
        repair_and_begin(lane, &hook);
}

static inline void end(Lane *lane, Hook hook) {
    if (unlikely(!exit_matches(lane->top, hook.key, hook.sp))) {
        repair_and_end(lane, &hook);
        return;
    }
    lane->top->node->exits_by_tail_call = exit_is_tail_call(hook.key);
    calls_end(lane);
}

static void pass_shut_gate(Hook hook, bool is_entry) {
    Admission admission = threads_admit(&hook, is_entry);
    if (!admission.door)
        return;
    (is_entry ? begin : end)(admission.door->lane, hook);
    door_leave(admission.door, admission.generation);
}

void profshim_enter_at_shut_gate(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer) {
    pass_shut_gate(hook_at(function, site, sp, frame_pointer), true);
}

void profshim_exit_at_shut_gate(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer) {
    pass_shut_gate(hook_at(function, site, sp, frame_pointer), false);
}

void profshim_enter_slowly(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer,
                           uintptr_t generation) {
    if (door_shuts_for_pause(&thread_door))
        return;
    begin(lane_follow_stack(thread_door.lane), hook_at(function, site, sp, frame_pointer));
    finish_entering(generation);
}

void profshim_exit_slowly(uintptr_t function, uintptr_t site, uintptr_t sp, uintptr_t frame_pointer,
                          uintptr_t generation) {
    if (door_shuts_for_pause(&thread_door))
        return;
    end(lane_follow_stack(thread_door.lane), hook_at(function, site, sp, frame_pointer));
    leave_thread_door(generation);
}

void profshim_enter_bare_slowly(const uintptr_t *sp, uintptr_t frame_pointer, uintptr_t generation) {
    uintptr_t returns_to = sp[0];
    const uint8_t *next = (const uint8_t *)returns_to;
    sp += next[0] == 0x41 && next[1] == 0x5a; /* pop %r10: a nested function has put that above the hook's slot */
    Hook hook = {.key = {.function = returns_to, .site = sp[1], .hook = returns_to},
                 .sp = (uintptr_t)sp,
                 .frame_pointer = frame_pointer};
    if (!generation) {
        pass_shut_gate(hook, true);
    } else if (!door_shuts_for_pause(&thread_door)) {
        begin(lane_follow_stack(thread_door.lane), hook);
        finish_entering(generation);
    }
}

/* The frame is gone, so it is as if the function had jumped to an exit hook. */
void profshim_exit_bare_slowly(const uintptr_t *sp, uintptr_t frame_pointer, uintptr_t generation) {
    Hook hook = {.key = {.function = ANY_BARE_FUNCTION, .site = sp[1], .hook = sp[1]},
                 .sp = (uintptr_t)(sp + 1),
                 .frame_pointer = frame_pointer};
    if (!generation) {
        pass_shut_gate(hook, false);
    } else if (!door_shuts_for_pause(&thread_door)) {
        end(lane_follow_stack(thread_door.lane), hook);
        leave_thread_door(generation);
    }
}

/* From glibc, since cpuid takes a virtual machine some 70 microseconds. */
int hooks_choose_vector_query(void) {
    unsigned a, b, features = 0, d;
    if (!libc_can_count())
        return __get_cpuid(1, &a, &b, &features, &d) && (features & bit_OSXSAVE) ? QUERY_XCR0 : QUERY_NONE;
    return !CPU_FEATURE_ACTIVE(OSXSAVE) ? QUERY_NONE : CPU_FEATURE_ACTIVE(XGETBV_ECX_1) ? QUERY_XINUSE : QUERY_XCR0;
}
