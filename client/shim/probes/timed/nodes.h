/* A lane's tree and shadow stack, as plain data. tree.h and calls.h work on them. */
#pragma once

#include "client/shim/core/table.h"
#include "client/shim/probes/probe.h"
#include "schema/wire/lowest.h"
#include "schema/wire/plan.h"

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

enum { LATENCY_ROWS_AT_HAND = 8 };

typedef struct Function {
    WireFunction *wire;
    uint32_t outermost_depth; /* of the open timed call whose `total` runs, or 0 */
    Spending spending;
    uint32_t id;
    Lowest slow_rank, lots;
    uint64_t ranks_end_ticks; /* when those and waiting_slow_rank start again */
    uintptr_t rows_at_hand[LATENCY_ROWS_AT_HAND];
    struct LatencyRow *latency_rows;
    Lowest *waiting_slow_rank; /* of the calls that were mostly in each other state; may be NULL */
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
    bool has_had_hook; /* for a patch that stands in for hooks */
    bool was_resumed;  /* so the journal since its start is not all its own */
} Frame;

typedef struct {
    Node **buckets;
    uint32_t bucket_mask, function_bucket_shift;
    Function **function_buckets;
    Table nodes, functions;
    Node *root, *truncated_root, *newest_node;
    unsigned unloads_seen;
} Tree;

static inline bool node_is_patched(const Node *node) {
    return node->key.hook == wire_patch_hook(node->host.code_start);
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
