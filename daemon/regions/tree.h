/* Tree: the daemon's checked copy of one lane's nodes, each tied to its run's function, stack and edge, with the
 * counters that the run already includes. The storer's thread only. */
#pragma once

#include "daemon/regions/names.h"

/* Stopwatches in ticks, read as if stopped. This is also the layout of a checkpoint, so it only ever grows. */
typedef struct {
    int64_t calls, own, total, setup;
} Counters;

/* A counted call that leads to a node, and that the shim could not see. */
typedef struct {
    RunStack *stack;
    RunEdge *edge;
    bool is_repeat;
} InsertedCall;

typedef struct {
    uint32_t parent, context, function;
    uint32_t caller; /* the parent, unless that is an inlined call that was jumped out of */
    bool is_stand_in;
    bool is_repeat;           /* its function stands further out in its stack too */
    bool is_hidden, is_under; /* by the run's rules */
    RunStack *stack;          /* its context's; if hidden, that of its nearest caller that is not, or NULL */
    RunEdge *edge;            /* NULL if it is no call */
    GArray *inserted;         /* of InsertedCall, outermost first; usually NULL */
} TreeNode;

typedef struct {
    RunFunction *stored; /* NULL for function 0, and until a node needs it */
    bool is_counted_now; /* it has counted calls in this collection */
    bool is_shown;       /* by one of its nodes */
} TreeFunction;

typedef struct {
    RegionLane *lane;
    bool is_full;         /* so that some stacks have lost their callers */
    WireHeader *advised;  /* NULL unless its shim is told what the rules say */
    uint32_t noted_nodes; /* whose hooks callers.h has been told of */
    TableView node_view, function_view;
    GArray *nodes, *functions, *counters; /* of TreeNode, TreeFunction, and Counters by node */
} Tree;

void tree_init(Tree *tree, RegionLane *lane);
void tree_clear(Tree *tree);
/* These three take in what is new, in this order. `nodes_left` is the region's allowance, which the last one lowers. */
void tree_find_nodes(Tree *tree, Region *region, uint32_t nodes_left);
void tree_find_functions(Tree *tree, Region *region, const Run *run, uint32_t nodes_left);
void tree_resolve_nodes(Tree *tree, Region *region, Names *names, Run *run, uint32_t *nodes_left);

/* NULL for a function that the lane does not have. `hook` is any of its entry hooks. */
RunFunction *tree_resolve_function(Tree *tree, uint32_t id, WireAddress hook, Names *names, const Run *run);
void tree_note_hooks(Tree *tree, Names *names, Run *run); /* of all the nodes that were found, for callers.h */

uint32_t tree_innermost_open_context(const Tree *tree); /* of timed calls; 0 if there is none */

static inline TreeNode *tree_node(const Tree *tree, uint32_t id) { return &g_array_index(tree->nodes, TreeNode, id); }

static inline TreeFunction *tree_function(const Tree *tree, uint32_t id) {
    return &g_array_index(tree->functions, TreeFunction, id);
}

static inline WireNode *tree_wire_node(const Tree *tree, uint32_t id) {
    return table_record(&tree->node_view, id, sizeof(WireNode));
}

static inline WireFunction *tree_wire_function(const Tree *tree, uint32_t id) {
    return table_record(&tree->function_view, id, sizeof(WireFunction));
}

static inline bool tree_is_context(const Tree *tree, uint32_t id) {
    return id < tree->nodes->len && tree_node(tree, id)->context == id;
}
