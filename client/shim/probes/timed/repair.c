#include "client/shim/probes/timed/repair.h"

#include "client/shim/probes/callers.h"
#include "client/shim/probes/timed/calls.h"
#include "client/shim/probes/timed/parking.h"
#include "client/shim/probes/timed/placement.h"
#include "client/shim/probes/timed/tree.h"
#include "client/shim/probes/timed/unwind.h"

enum {
    OTHER_STACK_BYTES = 1024, /* no coroutine's stack is smaller */
    SIGNAL_FRAME_BYTES = 512, /* the kernel puts more than this between a handler and what it interrupts */
    LARGEST_SIGNAL_FRAME_BYTES = 1 << 15,
    SPLIT_FRAME_BYTES = 1 << 16,
    FRAMES_CHECKED = 32,
    LONGEST_TAIL_CHAIN = 16,
    LONGEST_UNWINDING_NS = 500000,
};

static bool may_start_a_stack(const Lane *lane, const Frame *frame) {
    if (frame - 1 == lane->frames)
        return true;
    Call caller = frame_call(frame - 1), call = frame_call(frame);
    uintptr_t gap = gap_beneath(&caller, &call);
    if (call.link == LINK_SAME_STACK || (call.link == LINK_SIGNAL && gap < LARGEST_SIGNAL_FRAME_BYTES))
        return false;
    return caller.slot != call.slot && gap >= OTHER_STACK_BYTES &&
           (gap == NOT_BENEATH || !returns_into(&caller, &call));
}

/* The thread is back in `frame`. Calls above it on its stack are over; those on other stacks may yet go on. */
static void return_to(Lane *lane, const Frame *frame) {
    lane->has_skipped_exits |= lane->top > frame;
    for (const Frame *base = lane->top; base > frame; base--)
        if (may_start_a_stack(lane, base))
            parking_park(lane, base);
    while (lane->top > frame)
        calls_abandon(lane);
}

void repair_end_from(Lane *lane, const Frame *first_dead) {
    return_to(lane, first_dead);
    calls_abandon(lane);
}

/* `innermost` shares the new call's frame. Returns whether any of that frame's calls goes on as its caller. */
static bool return_to_host(Lane *lane, const Frame *innermost, const Call *call) {
    const Frame *replaced = NULL, *frame = innermost;
    for (; frame_slot(frame) == call->slot; frame--) {
        Call open = frame_call(frame);
        if (replaces(&open, frame_slot(frame - 1) != call->slot, call))
            replaced = frame;
    }
    lane->has_skipped_exits |= replaced != NULL;
    if (replaced)
        repair_end_from(lane, replaced);
    else
        return_to(lane, innermost);
    return lane->top > frame;
}

/* The outermost of the frames from `first` to `last` whose return address is gone, or NULL. */
static const Frame *first_overwritten(const Frame *first, const Frame *last, const Call *call) {
    uintptr_t readable_page = call->slot / PAGE_BYTES;
    for (const Frame *frame = first; frame <= last; frame++) {
        Call open = frame_call(frame);
        if (!is_intact(&open, &readable_page))
            return frame;
    }
    return NULL;
}

/* The new call lies above the frames from `first` on. Were they left, or is it on another stack, as a handler on a
 * signal stack or a new coroutine is? */
static bool were_left(const Lane *lane, const Frame *first, uintptr_t gap, const Call *call) {
    if (gap == 0 || (gap <= NEAR_BYTES && may_start_a_stack(lane, first)))
        return true;
    if (first_overwritten(first, lane->top - first > FRAMES_CHECKED ? first + FRAMES_CHECKED : lane->top, call))
        return true;
    return call->slot - frame_slot(first) < NEAR_BYTES && !system_on_signal_stack();
}

/* The call came through code without hooks, so `nearest`, the first frame above it, may be a dead one. */
static void return_to_indirect_caller(Lane *lane, const Frame *nearest, uintptr_t gap, const Call *call) {
    if (nearest != lane->top && !were_left(lane, nearest + 1, gap, call))
        return;
    const Frame *first = nearest - lane->frames > FRAMES_CHECKED ? nearest - FRAMES_CHECKED : lane->frames + 1;
    const Frame *dead = first_overwritten(first, nearest, call);
    if (dead)
        repair_end_from(lane, dead);
    else
        return_to(lane, nearest);
}

static bool is_in_frame(const Frame *frame, const Unwinder *unwinder) {
    return frame_slot(frame) == unwinder->slot && frame->node->host.returns_to == unwinder->returns_to;
}

/* The innermost open call, from `frame` outwards, in the unwinder's frame; or else the root.
 * One that began in other code may be dead, or may have gone on in a part that the compiler split off. */
static const Frame *find_unwound(const Lane *lane, const Frame *frame, const Unwinder *unwinder) {
    const Frame *in_other_code = lane->frames;
    for (unsigned passed = 0; frame > lane->frames && passed < FRAMES_CHECKED; frame--) {
        if (is_in_frame(frame, unwinder) && frame->node->host.code_start == unwinder->code_start)
            return frame;
        if (is_in_frame(frame, unwinder) && in_other_code == lane->frames)
            in_other_code = frame;
        passed += frame_slot(frame) > unwinder->slot;
    }
    return in_other_code;
}

/* Returns to the innermost open call that is in the unwinder's frame or further out. None lies beyond `depth`, unless a
 * signal came between. */
static bool return_to_unwound(Lane *lane, size_t depth, Unwinder *unwinder, CallLink *link) {
    do {
        if (unwinder->was_interrupted)
            *link = LINK_SIGNAL;
        const Frame *caller = find_unwound(lane, *link == LINK_SIGNAL ? lane->top : lane->frames + depth, unwinder);
        if (caller == lane->frames && parking_resume_frame(lane, unwinder->slot, unwinder->returns_to))
            caller = find_unwound(lane, lane->top, unwinder);
        if (caller != lane->frames) {
            return_to(lane, caller);
            *link = *link == LINK_SIGNAL ? LINK_SIGNAL : LINK_SAME_STACK;
            return true;
        }
    } while (unwind_step(unwinder));
    return false;
}

/* The sure way to the caller, where there are unwind tables. The first frame above the call is at `depth`. */
static bool return_to_unwound_caller(Lane *lane, size_t depth, const Hook *hook, Call *call) {
    Unwinder unwinder;
    return unwind_start(&unwinder, hook, lane->unwinding_rules) && unwind_step(&unwinder) &&
           return_to_unwound(lane, depth, &unwinder, &call->link);
}

static void return_to_caller(Lane *lane, const Hook *hook, Call *call) {
    const Frame *nearest = lane->frames;
    uintptr_t gap = NOT_BENEATH;
    for (const Frame *frame = lane->top; frame > lane->frames && gap > NEAR_BYTES; frame--) {
        Call open = frame_call(frame);
        if (shares_frame(&open, call)) {
            if (return_to_host(lane, frame, call))
                return;
            frame = lane->top + 1;
            nearest = lane->frames;
            gap = NOT_BENEATH;
        } else if (gap_beneath(&open, call) < gap) {
            nearest = frame;
            gap = gap_beneath(&open, call);
        }
    }
    Call open = frame_call(nearest);
    bool seems_direct = nearest != lane->frames && returns_into(&open, call);
    bool is_plain =
        seems_direct ? gap == 0 : (lane->top == lane->frames || lane->top->sp == ABOVE_ALL_STACKS) && !lane->parking;
    size_t depth = (size_t)(nearest - lane->frames);
    if (!is_plain && return_to_unwound_caller(lane, depth, hook, call))
        return;
    if (seems_direct)
        return_to(lane, lane->frames + depth);
    else if (lane->top != lane->frames)
        return_to_indirect_caller(lane, lane->frames + depth, gap, call);
}

/* Spares a thread that never jumps the unwinding for each callback whose depth varies, as qsort's does. */
static bool repeats_a_callback(const Lane *lane, const Call *top, const Call *call) {
    const Node *node = lane->has_skipped_exits ? NULL : tree_find_child(lane, lane->top->node, call->key);
    uintptr_t readable_page = call->slot / PAGE_BYTES;
    return node && node->link == LINK_SAME_STACK && gap_beneath(top, call) <= NEAR_BYTES &&
           is_intact(top, &readable_page);
}

static void find_caller(Lane *lane, const Hook *hook, Call *call) {
    Call top = frame_call(lane->top);
    if (repeats_a_callback(lane, &top, call)) {
        call->link = LINK_SAME_STACK;
        return;
    }
    if (!shares_frame(&top, call))
        parking_resume_caller(lane, call, gap_beneath(&top, call));
    return_to_caller(lane, hook, call);
}

static bool is_made_by(const Call *open, const Call *call) {
    return shares_frame(open, call) || (gap_beneath(open, call) == 0 && returns_into(open, call));
}

/* Returns the node of the call's caller. Finding that has taken `ticks`. */
static Node *place(Lane *lane, const Hook *hook, Call *call, uint64_t *ticks) {
    Call top = frame_call(lane->top);
    *ticks = 0;
    if (likely(!probes_any_were_counted) || is_made_by(&top, call)) {
        find_caller(lane, hook, call);
        top = frame_call(lane->top);
        if (likely(!probes_any_were_counted) || is_made_by(&top, call))
            return lane->top->node;
    }
    uint64_t start_ticks = lane_now(lane) - PEEK(lane->anchor->setup_ticks);
    const WireNode *anchor = lane->anchor;
    Node *caller = callers_node(lane, hook, true);
    if (caller) {
        call->link = LINK_SAME_STACK;
    } else {
        find_caller(lane, hook, call);
        caller = callers_node(lane, hook, false);
    }
    *ticks = lane_now(lane) - PEEK(anchor->setup_ticks) - start_ticks;
    *ticks = *ticks < lane_ticks_in(lane, LONGEST_UNWINDING_NS) ? *ticks : 0; /* or the thread was switched out */
    if (anchor == lane->anchor)
        RAISE(lane->anchor->setup_ticks, *ticks);
    return caller;
}

void repair_and_begin(Lane *lane, const Hook *hook) {
    Call call = lane_place_call(lane, hook);
    uint64_t ticks;
    Node *caller = place(lane, hook, &call, &ticks);
    calls_begin_placed(lane, caller, &call, ticks);
}

static const Frame *find_ending(const Lane *lane, uintptr_t function, uintptr_t slot) {
    for (const Frame *frame = lane->top; frame > lane->frames; frame--) {
        if (frame_slot(frame) == slot && key_is_of(frame->node->key, function))
            return frame;
        if (frame_slot(frame) - slot - 1 < OTHER_STACK_BYTES)
            break;
    }
    return NULL;
}

/* Functions may jump to each other without end, as a state machine's do. */
static bool is_long_chain(const Lane *lane) {
    return lane->top - lane->frames > LONGEST_TAIL_CHAIN && lane->top[-LONGEST_TAIL_CHAIN].slot == lane->top->slot;
}

bool repair_and_begin_tail_call(Lane *lane, const Hook *hook) {
    Call call = lane_place_call(lane, hook);
    const HookedCode *jumper = probes_code_around(lane->rules, hook->key.site);
    const Frame *open = jumper ? find_ending(lane, jumper->entry.function, call.slot) : NULL;
    if (open)
        return_to(lane, open);
    Node *caller = lane->top->node;
    uint64_t ticks = 0;
    call.link = LINK_SAME_STACK;
    if (open && is_long_chain(lane)) {
        calls_end_with_tail_callers(lane);
        caller = tree_find_or_add(lane, lane->top->node,
                                  (CallKey){caller->key.function, call.host.returns_to, caller->key.hook});
    } else if (!open) { /* it stands where the jumping call stood */
        Hook as_called = *hook;
        as_called.key.site = call.host.returns_to;
        call.link = LINK_UNKNOWN;
        caller = place(lane, &as_called, &call, &ticks);
        if (jumper)
            caller = tree_find_or_add(lane, caller,
                                      (CallKey){jumper->entry.function, call.host.returns_to, jumper->entry.hook});
    }
    calls_begin_placed(lane, caller ? caller : lane->top->node, &call, ticks);
    return open;
}

void repair_top(Lane *lane, const Hook *hook) {
    Call call = lane_place_call(lane, hook);
    call.key.function = UINTPTR_MAX; /* so that it starts no open call again */
    find_caller(lane, hook, &call);
}

void repair_for_jump(Lane *lane, const Hook *target) {
    Unwinder unwinder;
    if (unwind_start(&unwinder, target, lane->unwinding_rules))
        return_to_unwound(lane, (size_t)(lane->top - lane->frames), &unwinder, &(CallLink){LINK_UNKNOWN});
}

void repair_after_pause(Lane *lane, const Hook *hook) {
    for (const Frame *frame = lane->frames + 1; frame <= lane->top; frame++)
        if (wire_is_name(frame->node->function->address) && frame->has_ended)
            repair_end_from(lane, frame);
    lane->has_skipped_exits = true;
    repair_top(lane, hook);
}

void repair_and_end(Lane *lane, const Hook *hook) {
    uintptr_t function = hook->key.function;
    uintptr_t slot = exit_is_tail_call(hook->key) ? hook->sp : lane_place_call(lane, hook).slot;
    const Frame *frame = find_ending(lane, function, slot);
    if (!frame && parking_resume_ending(lane, function, slot))
        frame = find_ending(lane, function, slot);
    /* gcc may inline the start of a function and call the rest, so that it ends in another frame than it began in. */
    if (!frame && !hook->is_patch && lane->top != lane->frames && lane->top->node->key.function == function &&
        frame_slot(lane->top) - slot + SPLIT_FRAME_BYTES < 2 * (uintptr_t)SPLIT_FRAME_BYTES)
        frame = lane->top;
    if (!frame)
        return;
    return_to(lane, frame);
    calls_end_with_tail_callers(lane);
}

/* Whether one of the frames that lead to the hook, with no signal between, has taken the place `sp` on the stack. */
static bool lies_in_a_caller(uintptr_t sp, const Hook *hook) {
    Unwinder unwinder;
    bool is_known = hook->sp <= sp && unwind_start(&unwinder, hook, NULL);
    for (; is_known && !unwinder.was_interrupted; is_known = unwind_step(&unwinder))
        if (unwinder.slot >= sp)
            return true;
    return false;
}

/* The highest slot that is beyond doubt on one stack with `sp`. A hook that is given up and then goes on after all
 * finds its lane changed, so a neighbouring coroutine must not pass for the same stack. */
static uintptr_t highest_slot_above(const Lane *lane, uintptr_t sp) {
    if (lane->top == lane->frames || lane->top->sp - sp + NEAR_BYTES > 2 * (uintptr_t)NEAR_BYTES)
        return sp;
    const Frame *base = lane->top;
    for (; !may_start_a_stack(lane, base); base--) {
        Call caller = frame_call(base - 1), call = frame_call(base);
        uintptr_t gap = caller.slot == call.slot ? 0 : gap_beneath(&caller, &call);
        if (gap > 2 * (uintptr_t)NEAR_BYTES && (gap == NOT_BENEATH || !returns_into(&caller, &call)))
            break;
    }
    return frame_slot(base) > sp && frame_slot(base) != ABOVE_ALL_STACKS ? frame_slot(base) : sp;
}

bool repair_hook_was_abandoned(const Lane *lane, uintptr_t hook_sp, const Hook *now) {
    if (lies_in_a_caller(hook_sp, now))
        return true;
    uintptr_t slot = now->sp;
    if (!exit_is_tail_call(now->key)) {
        FrameRule rule = frame_rule_find(now->key.hook);
        slot = frame_rule_slot(&rule, now->sp, now->frame_pointer, now->key.site);
    }
    /* It is over if the thread is on the hook's stack again, and no deeper than a handler would have to be. */
    uintptr_t highest = highest_slot_above(lane, hook_sp) + NEAR_BYTES;
    return slot + SIGNAL_FRAME_BYTES > hook_sp && slot < highest && !system_on_signal_stack();
}

/* The way may be as long as the whole stack, as after an overflow, but then the jump discards all of it. */
bool repair_jump_leaves_hook(FrameRule *cache, uintptr_t hook_sp, const Hook *jumper, const Hook *target) {
    Unwinder landing, unwinder;
    if (!unwind_start(&landing, target, NULL) || landing.slot < hook_sp || !unwind_start(&unwinder, jumper, cache))
        return false;
    bool has_passed_hook = false;
    for (unsigned signals = 0; unwinder.slot != landing.slot; unwinder.steps = signals) {
        uintptr_t inner_slot = unwinder.slot;
        if (!unwind_step(&unwinder))
            return false;
        signals += unwinder.was_interrupted;
        has_passed_hook |=
            unwinder.slot == hook_sp || (!unwinder.was_interrupted && inner_slot < hook_sp && hook_sp < unwinder.slot);
    }
    return has_passed_hook && unwinder.returns_to == landing.returns_to;
}
