/* The private half of a lane: what a thread needs to find its place quickly, with pointers into the shared half.
 * Only the lane's thread touches it, one hook at a time. A signal handler may jump out of a hook at any instruction,
 * so whatever is not in a quiet section writes in an order that leaves the lane usable. */
#pragma once

#include "client/shim/detail/usage.h"
#include "client/shim/frame_rule.h"
#include "client/shim/hooks_layout.h"
#include "client/shim/memory.h"
#include "client/shim/probes/count_table.h"
#include "client/shim/probes/probe.h"
#include "client/shim/region.h"
#include "schema/wire/lowest.h"
#include "schema/wire/ticks.h"

/* Where a function's machine code is and where it returns to. An inlined function has its host's. */
typedef struct {
    uintptr_t code_start, returns_to;
    uint32_t code_size;
} Host;

/* How unwinding led from a call to its caller. A handler's place says nothing about its caller's. */
typedef enum __attribute__((packed)) { LINK_UNKNOWN, LINK_SAME_STACK, LINK_SIGNAL } CallLink;

/* A call, placed on the machine's stack. */
typedef struct {
    CallKey key;
    Host host;
    uintptr_t sp, slot;
    CallLink link;
    /* If it was made by counted calls: the innermost one's node, and that of the timed call beneath which they were. */
    const struct Node *counted_caller, *timed_caller;
} Call;

/* What timing a function has cost its lane since the budget's last review. */
typedef struct {
    uint64_t ticks;
    uint64_t calls; /* ever */
    Probe *probe;
    struct Function *next; /* that has cost anything */
} Spending;

typedef struct {
    uint64_t call_ticks, unreviewed_ticks, review_ticks;
    struct Function *spenders;
    int64_t credit_ticks;
    uint64_t reviewed_at_ticks, preempted_ticks;
} Budget;

enum { LATENCY_ROWS_AT_HAND = 8 };

typedef struct Function {
    WireFunction *wire;
    uint32_t outermost_depth; /* of the open timed call whose `total` runs, or 0 */
    Spending spending;
    uint32_t id;
    Lowest quickness, lots;
    uintptr_t rows_at_hand[LATENCY_ROWS_AT_HAND];
    struct LatencyRow *latency_rows;
    Lowest *waiting_quickness; /* of the calls that were mostly in each other state; may be NULL */
    uint32_t assured_calls;
    WireAddress address;
    struct Function *next_in_bucket;
    struct Node *truncated; /* its context once the tree is full */
} Function;

typedef struct Node {
    CallKey key;
    uint32_t parent_id, id;
    struct Node *next_in_bucket;
    uintptr_t drop;       /* from the caller's sp down to this one's, when last checked */
    uint32_t slot_offset; /* from there up to the function's slot, likewise */
    bool is_repeat;       /* its function stands further out in its stack too */
    CallLink link;
    bool is_stale; /* a module was unloaded, so its addresses may be another's */
    WireNode *wire;
    Function *function;
    Probe *probe;
    struct Node *parent, *context, *previous_in_lane;
    struct Node *newest_repeat, *previous_repeat; /* a list of its children that are repeats and their own context */
    struct Node *twin;                            /* the same stack in the nested lane `twin_lane` */
    struct Lane *twin_lane;
    Host host;
    WireAddress site, hook;
    _Atomic uint64_t *unreturned; /* may be NULL */
} Node;

enum { MOVED_SP = 2 };

/* An entry of the shadow stack. */
typedef struct Frame {
    alignas(64) Node *node;
    uintptr_t sp; /* MOVED_SP once the stack has moved */
    union {
        uintptr_t slot;
        struct Frame *moved_to;
    };
    uint64_t start_ticks;
    WireNode *outer_anchor;
    bool has_no_duration; /* it began in another process or region, or was open during a pause */
    bool has_ended;       /* for a region: during a pause */
    bool has_counted_callers;
    bool was_resumed; /* so the journal since its start is not all its own */
} Frame;

typedef struct {
    WireTable *wire;
    WireTableBlock *block;
    uint32_t count;
} Table;

typedef struct {
    Table table;
    struct Counter **chains;
    size_t chain_count;
} Counters;

typedef struct {
    CallKey *keys;
    size_t room;
} CallerList;

typedef struct {
    struct JournalEntry *entries;
    uint16_t *places; /* for merging */
    uint32_t count, capacity;
    uint64_t lost_until_ticks; /* a call that started before this may lack entries */
} Journal;

/* Admits one hook at a time to a lane. `gate` equals process_generation while the way is clear, holds the hook's sp,
 * which is even, while one is inside, and is any other odd number when the lane must first catch up with the process.
 */
typedef struct {
    uintptr_t gate;
    struct Lane *lane;
    int32_t paused_exits; /* until one of them takes the slow path */
} Door;

enum { GATE_CATCH_UP = 1 }; /* and GATE_PAUSED */

typedef struct Lane {
    WireLane *wire;
    Frame *top;
    Frame *last_frame;
    _Atomic bool is_in_hook; /* for other threads to see */
    Node **buckets;
    uint32_t bucket_mask;

    WireClock clock;
    WireNode *anchor; /* the innermost timed call's node, whose `own` runs */
    uint64_t last_ticks, next_tending_ticks, random;
    Budget budget;
    uint32_t tid;
    const WireHeader *header; /* that says whether it is paused */
    bool counts_only, keeps_all;
    bool is_frozen; /* its stopwatches stand still for a pause */
    uint32_t tag_count;
    Journal journal;
    Usage usage;
    uint64_t long_wait_ticks; /* when the last wait that was not brief ended */

    Frame *frames; /* frames[0] is the root's and never ends */
    Table nodes, functions;
    Counters counters;
    CountTables counted_hooks;
    CallerList callers;
    const Hook *visitor; /* during a visit */
    Node *root, *truncated_root, *newest_node;
    Function **function_buckets;
    uint32_t function_bucket_shift;
    unsigned unloads_seen;

    Table latency_rows, waits, values, checkpoints;
    struct Adjoint *adjoint;
    Table jumps, stays, open_stays, unreturned, choices, common_values, trace;
    struct Coverage *coverage; /* NULL unless it counts blocks */
    struct Wait **wait_chains;
    struct Value **value_chains;
    struct Tag *tags;
    const void *last_lock; /* that it waited for, and when it got through */
    uint64_t last_lock_ticks;

    WireEvent *ring_block;
    uint64_t ring_head, ring_blocks_added, ring_blocks_reused;

    bool has_skipped_exits; /* by a jump, an exception or a switch of stacks */
    struct Parking *parking;
    Door nested;        /* for a signal handler that interrupts a hook of this lane */
    struct Lane *outer; /* the lane that this one is nested in */

    Region *region;
    WireBlock block;
    bool is_rehearsal; /* measures the hooks, and shares nothing */
    struct Lane *previous_in_region;
    _Atomic uint64_t owner; /* see threads.c */
    Arena arena;
    FrameRule rules[FRAME_RULE_CACHE];
    FrameRule unwinding_rules[FRAME_RULE_CACHE]; /* apart, since code without hooks is unloaded unnoticed */
} Lane;

/* These three need a quiet section. They return NULL or false when memory is refused. */
Lane *lane_create(Region *region, bool is_rehearsal);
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

static inline uint32_t table_publish(Table *table) {
    /* Pairs with the acquire of count in profd's region_table_extend(): it sees the whole record or none of it. */
    atomic_store_explicit(&table->wire->count, table->count + 1, memory_order_release);
    return table->count++;
}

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

/* Roughly, for thresholds: the shim does not know the TSC's rate. */
static inline uint64_t lane_ticks_in(const Lane *lane, uint64_t ns) {
    enum { USUAL_TSC_TICKS_PER_NS = 3 };
    return lane->clock == WIRE_CLOCK_TSC ? ns * USUAL_TSC_TICKS_PER_NS : ns;
}

static inline uintptr_t frame_slot(const Frame *frame) { return frame->slot; }

static inline Call frame_call(const Frame *frame) {
    return (Call){.key = frame->node->key,
                  .host = frame->node->host,
                  .sp = frame->sp,
                  .slot = frame_slot(frame),
                  .link = frame->node->link,
                  .counted_caller = frame->has_counted_callers ? frame->node->parent : NULL,
                  .timed_caller = frame->has_counted_callers ? frame[-1].node->context : NULL};
}
