#include "client/shim/calls.h"

#include "client/shim/api/tags.h"
#include "client/shim/blocks/cursor.h"
#include "client/shim/detail/journal.h"
#include "client/shim/detail/keeping.h"
#include "client/shim/detail/latency.h"
#include "client/shim/detail/waits.h"
#include "client/shim/shortcuts.h"
#include "client/shim/thrift.h"
#include "client/shim/tree.h"

enum {
    /* Timed calls of counted nodes come in a row, so that the stretches between them can be measured. */
    BURST_CALLS = 4,
    BURST_SPACING = BURST_CALLS * WIRE_COUNTED_PER_TIMED,
    LONGEST_STRETCH_TICKS = 1 << 16, /* one that blocked would swamp the mean */
    STANDSTILL_TICKS = 1 << 23,      /* profd sees every counted call that is so long */
    GUESSED_CALL_TICKS = 32,         /* in place of a clock, to tell when tending is due */
};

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

static inline void end_stretch(Lane *lane, const Frame *running, uint64_t now) {
    uint64_t ticks = now - lane->last_ticks;
    if (running == lane->stretch_frame && PEEK(lane->wire->countdown) == lane->stretch_countdown &&
        ticks < LONGEST_STRETCH_TICKS) {
        WireFunction *function = running->node->function->wire;
        RAISE(function->stretches, 1);
        RAISE(function->stretch_ticks, ticks);
    }
}

static inline void move_anchor(Lane *lane, WireNode *anchor, const Frame *running, uint64_t now) {
    stopwatch_stop(&lane->anchor->own, now);
    signal_fence();
    lane->anchor = anchor;
    signal_fence();
    stopwatch_start(&anchor->own, now);
    lane->stretch_frame = running;
    lane->stretch_countdown = PEEK(lane->wire->countdown);
    lane->last_ticks = now;
    POKE(lane->wire->last_ticks, now);
}

/* Returns the time after it, since a check is the shim's work. */
__attribute__((cold, noinline)) static uint64_t check_for_waits(Lane *lane, uint64_t now) {
    uint64_t setup = PEEK(lane->anchor->setup_ticks);
    waits_check(lane, now);
    uint64_t after = lane_now(lane);
    if (after - now >= LONG_TICKS) /* the check itself was preempted, which is no running time of the open calls */
        waits_check(lane, after);
    POKE(lane->anchor->setup_ticks, setup + (after - now));
    return after;
}

/* Fills in the frame above the top. It counts once lane->top points to it. */
static inline Frame *prepare_frame(Lane *lane, Node *node, uintptr_t sp, uintptr_t counted_function) {
    Frame *frame = lane->top + 1;
    frame->node = node;
    frame->sp = sp;
    frame->position = node->context->id;
    frame->counted_function = counted_function;
    frame->has_ended = false;
    return frame;
}

static inline void push_counted(Lane *lane, Node *node, uintptr_t sp) {
    RAISE(lane->wire->countdown, -1);
    Frame *frame = prepare_frame(lane, node, sp, key_is_bare(node->key) ? sp : node->key.function);
    frame->exit_sp = sp + shortcut_exit_offset(node);
    signal_fence();
    lane->top = frame;
}

static inline void push_timed(Lane *lane, Node *node, uintptr_t sp, uint64_t now) {
    Frame *frame = prepare_frame(lane, node, sp, 0);
    frame->timed_slot = sp + node->slot_offset;
    frame->start_ticks = now;
    frame->outer_anchor = lane->anchor;
    frame->has_no_duration = frame->was_resumed = false;
    signal_fence();
    lane->top = frame;
    signal_fence();
    if (!node->function->outermost_depth) {
        node->function->outermost_depth = (uint32_t)(frame - lane->frames);
        signal_fence();
        stopwatch_start(&node->wire->total, now);
    }
    move_anchor(lane, node->wire, frame, now);
}

/* For this call and for `counted_calls` more, since the fast path does not look for the end of the stack. */
static inline bool make_room(Lane *lane, int32_t counted_calls) {
    ptrdiff_t needed = counted_calls > 0 ? counted_calls + 1 : 1;
    if (likely(lane->last_frame - lane->top >= needed))
        return true;
    Setup setup = lane_setup_begin(lane);
    bool grown = lane_grow_stack(lane, (size_t)needed);
    lane_setup_end(lane, setup);
    return grown;
}

/* Random, so that no loop's period hides some of its calls. */
static int32_t calls_to_next_burst(Lane *lane) {
    int32_t calls = (int32_t)(BURST_SPACING / 2 + lane_random(lane) % BURST_SPACING) - BURST_CALLS;
    return make_room(lane, calls) ? calls : 0;
}

void calls_count_only(Lane *lane, Node *node) {
    POKE(lane->wire->is_counting, !lane->counts_only);
    node->is_counted = true;
    shortcuts_make_room(lane);
}

bool calls_keep_timing(Lane *lane) {
    Node *node = lane->top->node;
    node->function->stays_timed = true;
    if (unlikely(node->is_counted)) {
        node->is_counted = false;
        shortcuts_remove(lane, node);
    }
    return !lane->top->counted_function;
}

__attribute__((cold, noinline)) static void prepare_without_clock(Lane *lane, Node *node) {
    if (!node->is_counted)
        calls_count_only(lane, node);
    if (PEEK(lane->wire->countdown) <= 0) {
        POKE(lane->wire->countdown, calls_to_next_burst(lane));
        lane->last_ticks += (uint64_t)BURST_SPACING * GUESSED_CALL_TICKS;
    }
}

void calls_begin(Lane *lane, Node *node, uintptr_t sp) {
    if (unlikely(lane->counts_only))
        prepare_without_clock(lane, node);
    int32_t countdown = PEEK(lane->wire->countdown);
    if (unlikely(!make_room(lane, countdown))) {
        RAISE(node->wire->counted_calls, 1);
        return;
    }
    if (node->is_counted && (countdown > 0 || lane->counts_only)) {
        shortcuts_add(lane, node);
        RAISE(node->wire->counted_calls, 1);
        push_counted(lane, node, sp);
        return;
    }
    int32_t next_countdown = countdown;
    if (node->is_counted)
        next_countdown = countdown > 1 - BURST_CALLS ? countdown - 1 : calls_to_next_burst(lane);
    RAISE(node->wire->timed_calls, 1);
    uint64_t now = lane_now(lane);
    end_stretch(lane, lane->top, now);
    if (unlikely(waits_need_check(lane, now)))
        now = check_for_waits(lane, now);
    POKE(lane->wire->countdown, next_countdown);
    push_timed(lane, node, sp, now);
}

/* Finds the call's node and teaches it the layout of this call, which the fast path then checks for. */
static Node *find_node(Lane *lane, const Call *call) {
    Node *node = tree_find_or_add(lane, lane->top->node, call->key);
    if (!node)
        return NULL;
    node->drop = DROP_UNKNOWN;
    signal_fence();
    node->has_varying_frame |= node->slot_offset && node->slot_offset != call->slot - call->sp;
    node->host = call->host;
    node->link = call->link;
    node->slot_offset = (uint32_t)(call->slot - call->sp);
    signal_fence();
    node->drop = call->link == LINK_SIGNAL ? DROP_UNKNOWN : lane->top->sp - call->sp;
    return node;
}

void calls_begin_placed(Lane *lane, const Call *call) {
    Node *node = find_node(lane, call);
    if (node)
        calls_begin(lane, node, call->sp);
    else
        region_note_uncounted_call(lane->region);
}

void calls_resume(Lane *lane, const Call *call, uint64_t elapsed_ticks, bool has_no_duration) {
    Node *node = find_node(lane, call);
    if (!node || !make_room(lane, PEEK(lane->wire->countdown)))
        return;
    if (lane->counts_only) {
        push_counted(lane, node, call->sp);
        return;
    }
    push_timed(lane, node, call->sp, lane_now(lane));
    lane->top->was_resumed = true;
    lane->top->has_no_duration = has_no_duration;
    lane->top->start_ticks -= elapsed_ticks;
}

/* Returns whether it was its function's outermost call. */
static inline bool pop_timed(Lane *lane, Frame *frame, uint64_t now) {
    Function *function = frame->node->function;
    bool is_outermost = function->outermost_depth == (uint32_t)(frame - lane->frames);
    end_stretch(lane, frame, now);
    if (is_outermost) {
        stopwatch_stop(&frame->node->wire->total, now);
        signal_fence();
        function->outermost_depth = 0;
    }
    move_anchor(lane, frame->outer_anchor, frame - 1, now);
    signal_fence();
    lane->top = frame - 1;
    return is_outermost;
}

/* The interrupted lane's stopwatch ran on while a handler's calls were timed here. */
static void refund_outer_lane(const Lane *lane, uint64_t ticks) {
    WireStopwatch *own = &lane->outer->anchor->own;
    int64_t value = PEEK(*own);
    if (value < 0 && lane->outer->region == lane->region)
        POKE(*own, (int64_t)((uint64_t)value - ticks));
}

static inline void note_finished(Lane *lane, const Frame *frame, uint64_t ticks, uint64_t now) {
    Node *node = frame->node;
    if (unlikely(ticks > PEEK(node->function->wire->max_ticks)))
        POKE(node->function->wire->max_ticks, ticks);
    latency_count(lane, node->function, wire_bucket(ticks),
                  node->is_counted && ticks < STANDSTILL_TICKS ? WIRE_COUNTED_PER_TIMED : 1);
    keeping_offer(lane, frame, ticks);
    if (unlikely(frame->was_resumed)) /* most of its time was not inside the calls that are open now */
        return;
    bool stands_for_others = node->is_counted && ticks < LONGEST_STRETCH_TICKS;
    journal_add(lane, (JournalEntry){.node = node->id,
                                     .flags = node->is_counted ? WIRE_PART_IS_OF_COUNTED : 0,
                                     .kind = stands_for_others ? WIRE_EVENT_SAMPLED_CALLEE : WIRE_EVENT_CALLEE,
                                     .count = 1,
                                     .ticks = ticks,
                                     .end_ticks = now});
}

/* The exit hook's fast path has no gate, so a coroutine that was switched away in it can move the top at any time. */
void calls_end(Lane *lane) {
    Frame *frame = lane_follow_stack(lane)->top;
    if (unlikely(frame == lane->frames))
        return;
    if (frame->counted_function) {
        lane->top = frame - 1;
        return;
    }
    uint64_t now = lane_now(lane), ticks = now - frame->start_ticks;
    if (unlikely(waits_need_check(lane, now)) && !lane->is_frozen)
        waits_check(lane, now);
    bool is_outermost = pop_timed(lane, frame, now);
    if (unlikely(lane->outer) && lane->top == lane->frames)
        refund_outer_lane(lane, ticks);
    if (likely(!frame->has_no_duration)) {
        note_finished(lane, frame, ticks, now);
        if (!frame->node->is_counted &&
            thrift_stops_timing(lane, frame->node,
                                is_outermost ? thrift_busy_ticks(lane, frame->start_ticks, ticks) : 0, now))
            calls_count_only(lane, frame->node);
    }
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
    bool may_have_returned_unseen = !frame->counted_function && frame->has_no_duration && !frame->was_resumed;
    if (lane->coverage && frame != lane->frames && !may_have_returned_unseen &&
        !wire_is_name(frame->node->function->address))
        count_unreturned(lane, frame->node);
    calls_end(lane);
}

uint64_t calls_suspend(Lane *lane) {
    Frame *frame = lane_follow_stack(lane)->top;
    if (unlikely(frame == lane->frames))
        return 0;
    if (frame->counted_function) {
        lane->top = frame - 1;
        return 0;
    }
    uint64_t now = lane_now(lane);
    if (waits_need_check(lane, now))
        waits_check(lane, now);
    pop_timed(lane, frame, now);
    tags_drop_ended(lane);
    return now - frame->start_ticks;
}

uint64_t calls_innermost_start(const Lane *lane) {
    const Frame *frame = lane->top;
    while (frame->counted_function || frame->was_resumed)
        frame--;
    return frame->start_ticks;
}

uint64_t calls_end_stretch(Lane *lane) {
    uint64_t now = lane_now(lane);
    if (waits_need_check(lane, now))
        now = check_for_waits(lane, now);
    move_anchor(lane, lane->anchor, NULL, now);
    return now;
}

void calls_skip_stretch(Lane *lane, uint64_t now) {
    if (waits_need_check(lane, now))
        waits_skip(lane, now);
    else
        lane->usage.explained_ticks += now - lane->last_ticks;
    move_anchor(lane, lane->anchor, NULL, now);
}

static void for_running_totals(Lane *lane, void (*act)(WireStopwatch *stopwatch, uint64_t now), uint64_t now) {
    for (Frame *frame = lane->frames + 1; frame <= lane->top; frame++) {
        if (frame->counted_function)
            continue;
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
    cursor_suspend(true);
    while (lane->tag_count && lane->tags[lane->tag_count - 1].depth) /* another call may be in the same place later */
        lane->tag_count--;
    for_running_totals(lane, stopwatch_stop, now);
    stopwatch_stop(&lane->anchor->own, now);
}

static void start_clocks(Lane *lane, WireNode *anchor) {
    lane->is_frozen = false;
    if (lane->counts_only)
        return;
    lane->usage = (Usage){0};
    waits_skip(lane, lane_now(lane));
    uint64_t now = lane_now(lane);
    for_running_totals(lane, stopwatch_start, now);
    move_anchor(lane, anchor, NULL, now);
}

void calls_thaw(Lane *lane) { start_clocks(lane, lane->anchor); }

void calls_stop_timing(Lane *lane) {
    lane->counts_only = true;
    lane->clock = WIRE_CLOCK_MONOTONIC_RAW;
    for (Frame *frame = lane->frames + 1; frame <= lane->top; frame++)
        frame->has_no_duration = true;
}

void calls_start_lane(Lane *lane) {
    lane->journal.count = lane->tag_count = 0;
    start_clocks(lane, lane->root->wire);
}

void calls_stop_lane(Lane *lane) {
    while (lane->top != lane->frames)
        calls_abandon(lane);
    stopwatch_stop(&lane->anchor->own, lane_now(lane));
    POKE(lane->wire->position, lane->top->position);
}
