#include "client/shim/probes/timed/calls.h"

#include "client/shim/probes/budget.h"
#include "client/shim/probes/callers.h"
#include "client/shim/probes/detail/journal.h"
#include "client/shim/probes/detail/keeping.h"
#include "client/shim/probes/detail/latency.h"
#include "client/shim/probes/detail/tags.h"
#include "client/shim/probes/detail/waits.h"
#include "client/shim/probes/timed/tree.h"
#include "schema/wire/code.h"

enum { GUESSED_CALL_NS = 10 }; /* in place of a clock, whose ticks are then nanoseconds, to tell when tending is due */

/* Both do nothing if it is done already, so that a hook that was jumped out of can be made good. */
static void stopwatch_start(WireStopwatch *stopwatch, uint64_t now) {
    int64_t value = PEEK(*stopwatch);
    if (likely(value >= 0))
        POKE(*stopwatch, (int64_t)((uint64_t)value - now));
}

static void stopwatch_stop(WireStopwatch *stopwatch, uint64_t now) {
    int64_t value = PEEK(*stopwatch);
    if (likely(value < 0))
        POKE(*stopwatch, (int64_t)((uint64_t)value + now));
}

/* The part of the stretch up to `now` that nested lanes have. A handler that came after `now` was read is in the next.
 */
static inline uint64_t take_interrupted_ticks(Lane *lane, uint64_t now) {
    uint64_t ticks = PEEK(lane->interrupted_ticks) - lane->settled_interrupted_ticks;
    if (likely(!ticks))
        return 0;
    ticks = ticks < now - lane->last_ticks ? ticks : now - lane->last_ticks;
    lane->settled_interrupted_ticks += ticks;
    return ticks;
}

static inline void move_anchor(Lane *lane, WireNode *anchor, uint64_t now) {
    uint64_t interrupted = take_interrupted_ticks(lane, now);
    for (Lane *outer = lane->outer; unlikely(outer) && lane->anchor != lane->tree.root->wire; outer = outer->outer)
        outer->interrupted_ticks += now - lane->last_ticks - interrupted;
    stopwatch_stop(&lane->anchor->own, now - interrupted);
    signal_fence();
    lane->anchor = anchor;
    signal_fence();
    stopwatch_start(&anchor->own, now);
    lane->last_ticks = now;
    POKE(lane->wire->last_ticks, now);
}

/* Returns the time after it, since a check is the shim's work. */
__attribute__((cold, noinline)) static uint64_t check_for_waits(Lane *lane, uint64_t now) {
    uint64_t setup = PEEK(lane->anchor->setup_ticks);
    waits_check(lane, lane->top->node, lane->last_ticks, now);
    uint64_t after = lane_now(lane);
    /* If the check itself was preempted, that is no running time of the open calls. */
    if (after - now >= lane_ticks_in(lane, LONG_STRETCH_NS))
        waits_check(lane, lane->top->node, lane->last_ticks, after);
    POKE(lane->anchor->setup_ticks, setup + (after - now));
    return after;
}

static inline void push(Lane *lane, Node *node, uintptr_t sp, uint64_t now) {
    Frame *frame = lane->top + 1;
    /* Not as one value, which a compiler may zero first: a suspended hook may be about to read this frame's node. */
    frame->node = node;
    frame->sp = sp;
    frame->slot = sp + node->slot_offset;
    frame->start_ticks = now;
    frame->outer_anchor = lane->anchor;
    frame->has_no_duration = frame->has_ended = frame->has_counted_callers = frame->was_resumed = frame->has_had_hook =
        false;
    signal_fence();
    lane->top = frame;
    signal_fence();
    if (unlikely(lane->counts_only))
        return;
    if (!node->function->outermost_depth) {
        node->function->outermost_depth = (uint32_t)(frame - lane->frames);
        signal_fence();
        stopwatch_start(&node->wire->total, now);
    }
    move_anchor(lane, node->wire, now);
}

static inline bool make_room(Lane *lane) {
    if (likely(lane->top < lane->last_frame))
        return true;
    Setup setup = lane_setup_begin(lane);
    bool grown = lane_grow_stack(lane, 1);
    lane_setup_end(lane, setup);
    return grown;
}

void calls_begin(Lane *lane, Node *node, uintptr_t sp, uint64_t extra_ticks) {
    RAISE(node->wire->calls, 1);
    RAISE(node->function->wire->timed_calls, 1);
    if (unlikely(!make_room(lane)))
        return;
    if (unlikely(lane->counts_only)) {
        lane->next_tending_ticks -= lane->next_tending_ticks >= GUESSED_CALL_NS ? GUESSED_CALL_NS : 0;
        push(lane, node, sp, lane->last_ticks);
        lane->top->has_no_duration = true;
        return;
    }
    budget_charge(lane, node, extra_ticks);
    uint64_t now = lane_now(lane);
    if (unlikely(waits_need_check(lane, now)))
        now = check_for_waits(lane, now);
    push(lane, node, sp, now);
}

/* Finds the call's node and teaches it the layout of this call, which the next one is checked against. */
static Node *find_node(Lane *lane, Node *caller, const Call *call) {
    Node *node = tree_find_or_add(lane, caller, call->key);
    if (!node)
        return NULL;
    node->drop = DROP_UNKNOWN;
    signal_fence();
    node->host = call->host;
    node->link = call->link;
    node->slot_offset = (uint32_t)(call->slot - call->sp);
    signal_fence();
    node->drop = call->link == LINK_SIGNAL || caller != lane->top->node ? DROP_UNKNOWN : lane->top->sp - call->sp;
    return node;
}

void calls_begin_placed(Lane *lane, Node *caller, const Call *call, uint64_t extra_ticks) {
    bool has_counted_callers = caller != lane->top->node;
    Node *node = find_node(lane, caller, call);
    if (!node) {
        region_note_uncounted_call(lane->region);
        return;
    }
    calls_begin(lane, node, call->sp, extra_ticks);
    if (lane->top->node == node)
        lane->top->has_counted_callers = has_counted_callers;
}

void calls_resume(Lane *lane, const Call *call, uint64_t elapsed_ticks, bool has_no_duration) {
    Node *caller =
        call->counted_caller ? callers_repeat(lane, call->counted_caller, call->timed_caller) : lane->top->node;
    bool has_counted_callers = caller != lane->top->node;
    Node *node = find_node(lane, caller, call);
    if (!node || !make_room(lane))
        return;
    push(lane, node, call->sp, lane_now(lane));
    lane->top->was_resumed = true;
    lane->top->has_counted_callers = has_counted_callers;
    lane->top->has_no_duration = has_no_duration || lane->counts_only;
    lane->top->start_ticks -= elapsed_ticks;
}

static inline void pop(Lane *lane, Frame *frame, uint64_t now) {
    Function *function = frame->node->function;
    if (function->outermost_depth == (uint32_t)(frame - lane->frames)) {
        stopwatch_stop(&frame->node->wire->total, now);
        signal_fence();
        function->outermost_depth = 0;
    }
    if (likely(!lane->counts_only && !lane->is_frozen) || PEEK(lane->anchor->own) < 0)
        move_anchor(lane, frame->outer_anchor, now);
    else
        lane->anchor = frame->outer_anchor;
    signal_fence();
    lane->top = frame - 1;
}

/* The stopwatches stop first. A thread often loses its core in the check, and profd would see the call go on. */
static inline void pop_and_check_for_waits(Lane *lane, Frame *frame, uint64_t now) {
    bool needs_check = unlikely(waits_need_check(lane, now)) && !lane->is_frozen && !lane->counts_only;
    uint64_t since = lane->last_ticks;
    pop(lane, frame, now);
    if (needs_check)
        waits_check(lane, frame->node, since, now);
}

static inline void note_finished(Lane *lane, const Frame *frame, uint64_t ticks, uint64_t now) {
    Node *node = frame->node;
    if (unlikely(ticks > PEEK(node->function->wire->max_ticks)))
        POKE(node->function->wire->max_ticks, ticks);
    latency_count(lane, node->function, wire_bucket(ticks), 1);
    keeping_offer(lane, frame, ticks);
    if (likely(!frame->was_resumed)) /* or most of its time was not inside the calls that are open now */
        journal_add(
            lane,
            (JournalEntry){.node = node->id, .kind = WIRE_EVENT_CALLEE, .count = 1, .ticks = ticks, .end_ticks = now});
}

void calls_end(Lane *lane) {
    Frame *frame = lane_follow_stack(lane)->top;
    if (unlikely(frame == lane->frames))
        return;
    uint64_t now = lane_now(lane), ticks = now - frame->start_ticks;
    pop_and_check_for_waits(lane, frame, now);
    if (likely(!frame->has_no_duration))
        note_finished(lane, frame, ticks, now);
    tags_drop_ended(lane);
}

static void count_unreturned(Lane *lane, Node *node) {
    if (!node->unreturned) {
        Setup setup = lane_setup_begin(lane);
        WireUnreturned *wire = lane_reserve_record(lane, &lane->unreturned, sizeof *wire);
        if (wire) {
            wire->node = node->id;
            table_publish(&lane->unreturned);
            node->unreturned = &wire->count;
        }
        lane_setup_end(lane, setup);
    }
    if (node->unreturned)
        RAISE(*node->unreturned, 1);
}

void calls_abandon(Lane *lane) {
    const Frame *frame = lane->top;
    bool may_have_returned_unseen = !lane->counts_only && frame->has_no_duration && !frame->was_resumed;
    if (lane->counts_blocks && frame != lane->frames && !may_have_returned_unseen &&
        !wire_is_name(frame->node->function->address))
        count_unreturned(lane, frame->node);
    calls_end(lane);
}

uint64_t calls_suspend(Lane *lane) {
    Frame *frame = lane_follow_stack(lane)->top;
    if (unlikely(frame == lane->frames))
        return 0;
    uint64_t now = lane_now(lane);
    pop_and_check_for_waits(lane, frame, now);
    tags_drop_ended(lane);
    return now - frame->start_ticks;
}

uint64_t calls_innermost_start(const Lane *lane) {
    const Frame *frame = lane->top;
    while (frame->was_resumed)
        frame--;
    return frame->start_ticks;
}

uint64_t calls_end_stretch(Lane *lane) {
    uint64_t now = lane_now(lane);
    if (waits_need_check(lane, now))
        now = check_for_waits(lane, now);
    move_anchor(lane, lane->anchor, now);
    return now;
}

void calls_skip_stretch(Lane *lane, uint64_t now) {
    if (waits_need_check(lane, now))
        waits_skip(lane, now);
    else
        lane->waits.usage.explained_ticks += now - lane->last_ticks;
    move_anchor(lane, lane->anchor, now);
}

static void for_running_totals(Lane *lane, void (*act)(WireStopwatch *stopwatch, uint64_t now), uint64_t now) {
    for (Frame *frame = lane->frames + 1; frame <= lane->top; frame++) {
        frame->has_no_duration = true;
        if (frame->node->function->outermost_depth == frame - lane->frames)
            act(&frame->node->wire->total, now);
    }
}

void calls_freeze(Lane *lane) {
    if (lane->is_frozen)
        return;
    uint64_t now = lane_now(lane);
    lane->is_frozen = true;
    thread_tell_listener(true);
    while (lane->tags.count &&
           lane->tags.open[lane->tags.count - 1].depth) /* another call may be in the same place later */
        lane->tags.count--;
    for_running_totals(lane, stopwatch_stop, now);
    stopwatch_stop(&lane->anchor->own, now);
}

void calls_forget_open(Lane *lane) {
    lane->is_frozen = true;
    stopwatch_stop(&lane->anchor->own, lane->last_ticks);
    while (lane->top != lane->frames)
        pop(lane, lane->top, lane->last_ticks);
    lane->journal.count = lane->tags.count = 0;
}

static void start_clocks(Lane *lane, WireNode *anchor) {
    lane->is_frozen = false;
    if (lane->counts_only)
        return;
    lane->waits.usage = (Usage){0};
    waits_skip(lane, lane_now(lane));
    uint64_t now = lane_now(lane);
    for_running_totals(lane, stopwatch_start, now);
    move_anchor(lane, anchor, now);
}

void calls_thaw(Lane *lane) { start_clocks(lane, lane->anchor); }

void calls_stop_timing(Lane *lane) {
    lane->counts_only = true;
    lane->clock = WIRE_CLOCK_MONOTONIC_RAW;
    for (Frame *frame = lane->frames + 1; frame <= lane->top; frame++)
        frame->has_no_duration = true;
}

void calls_start_lane(Lane *lane) {
    lane->journal.count = lane->tags.count = 0;
    start_clocks(lane, lane->tree.root->wire);
}

void calls_stop_lane(Lane *lane) {
    while (lane->top != lane->frames)
        calls_abandon(lane);
    stopwatch_stop(&lane->anchor->own, lane_now(lane));
    POKE(lane->is_in_hook, false);
}
