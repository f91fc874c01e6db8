/* The private half of a lane: what a thread needs to find its place quickly, with pointers into the shared half.
 * Only the lane's thread touches it, one hook at a time. A signal handler may jump out of a hook at any instruction,
 * so whatever is not in a quiet section writes in an order that leaves the lane usable. */
#pragma once

#include "client/shim/core/count_table.h"
#include "client/shim/core/memory.h"
#include "client/shim/core/region.h"
#include "client/shim/probes/detail/state.h"
#include "client/shim/probes/timed/frame_rule.h"
#include "client/shim/probes/timed/nodes.h"
#include "schema/arch/ticks.h"

typedef struct {
    uint64_t call_ticks, unreviewed_ticks, review_ticks;
    struct Function *spenders;
    int64_t credit_ticks;
    uint64_t calls; /* that it has ever timed */
    uint64_t reviewed_at_ticks, preempted_ticks;
} Budget;

typedef struct {
    Table table;
    struct Counter **chains;
    size_t chain_count;
} Counters;

typedef struct {
    CallKey *keys;
    size_t room;
} CallerList;

/* Admits one hook at a time to a lane. `gate` equals process_generation while the way is clear, holds the hook's sp,
 * which is even, while one is inside, and is any other odd number when the lane must first catch up with the process.
 */
typedef struct {
    uintptr_t gate;
    struct Lane *lane;
    int32_t paused_exits; /* until one of them takes the slow path */
} Door;

enum { GATE_CATCH_UP = 1, GATE_PAUSED = 3 };

typedef struct Lane {
    WireLane *wire;
    const WireHeader *header; /* that says whether it is paused */
    _Atomic bool is_in_hook;  /* for other threads to see */
    bool counts_only, keeps_all, counts_blocks;
    bool is_frozen;         /* its stopwatches stand still for a pause */
    bool has_skipped_exits; /* by a jump, an exception or a switch of stacks */
    bool measures_hooks;    /* for hook_cost.h, and shares nothing */
    WireClock clock;
    uint64_t last_ticks, next_tending_ticks, random;

    /* Timed calls */
    Frame *top, *last_frame, *frames; /* frames[0] is the root's and never ends */
    WireNode *anchor;                 /* the innermost timed call's node, whose `own` runs */
    Tree tree;
    Budget budget;
    Journal journal;
    Waits waits;
    Tags tags;
    Ring ring;
    Table latency_rows, unreturned;
    struct Parking *parking;

    /* Counted calls */
    Counters counters;
    CountTables counted_hooks;
    CallerList callers;

    /* Each feature makes its own state when it is first used. */
    const Hook *visitor; /* during a visit */
    struct Adjoint *adjoint;
    struct BlockTables *blocks;
    struct LockUses *lock_uses;
    struct Values *values;

    uint32_t tid, visit;
    _Atomic uint64_t owner;             /* see threads.c */
    Door nested;                        /* for a signal handler that interrupts a hook of this lane */
    struct Lane *outer;                 /* the lane that this one is nested in */
    _Atomic uint64_t interrupted_ticks; /* that calls in nested lanes have taken */
    uint64_t settled_interrupted_ticks;
    Region *region;
    WireBlock block;
    struct Lane *previous_in_region;
    Arena arena;
    FrameRule rules[FRAME_RULE_CACHE];
    FrameRule unwinding_rules[FRAME_RULE_CACHE]; /* apart, since code without hooks is unloaded unnoticed */
} Lane;

/* These three need a quiet section. They return NULL or false when memory is refused. */
Lane *lane_create(Region *region, bool measures_hooks);
void *lane_reserve_record(Lane *lane, Table *table, size_t record_size); /* unseen until table_publish() */
bool lane_grow_stack(Lane *lane, size_t spare_frames);

/* A quiet section whose time is booked as the shim's, not the running function's. */
typedef struct {
    Quiet quiet;
    uint64_t start_ticks;
} Setup;

Setup lane_setup_begin(Lane *lane);
void lane_setup_end(Lane *lane, Setup setup);

Call lane_place_call(Lane *lane, const Hook *hook);

/* Never runs backwards, even if the cores' counters differ a little. In a lane that only counts, it stands still. */
static inline uint64_t lane_now(const Lane *lane) {
    uint64_t now = likely(lane->clock == WIRE_CLOCK_TSC) || !lane->counts_only ? wire_ticks(lane->clock) : 0;
    return now > lane->last_ticks ? now : lane->last_ticks;
}

static inline uint32_t lane_random(Lane *lane) {
    lane->random = lane->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(lane->random >> 32);
}

/* A hook that was given up for lost, and then went on after all, may leave `top` in a stack that has since moved. */
static inline Lane *lane_follow_stack(Lane *lane) {
    while (unlikely(lane->top->sp == MOVED_SP))
        lane->top = lane->top->moved_to;
    return lane;
}

static inline uint64_t lane_ticks_in(const Lane *lane, uint64_t ns) { return wire_ticks_in(lane->clock, ns); }

/* Set by a feature that goes past the hooks, and so must hear of a pause, a new region or an unloaded module. */
extern THREAD_LOCAL void (*thread_listener)(bool is_pause);

static inline void thread_tell_listener(bool is_pause) {
    if (thread_listener)
        thread_listener(is_pause);
}
