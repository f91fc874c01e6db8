/* Tree: the daemon's checked copy of one lane's nodes, each tied to its run's function, stack and edge, with the
 * counters that the run already includes. The storer's thread only. */
#pragma once

#include "daemon/ingest/names.h"

/* Stopwatches in ticks, read as if stopped. This is also the layout of a checkpoint, so it only ever grows. */
typedef struct {
    int64_t calls, own, total, setup;
} Counters;

typedef struct {
    uint32_t parent, context, function;
    uint32_t caller; /* the parent, unless that is an inlined call that was jumped out of */
    bool is_stand_in;
    bool is_repeat;           /* its function stands further out in its stack too */
    bool goes_back;           /* it is its own context, yet its stack is its caller's or one further out */
    bool is_hidden, is_under; /* by the run's rules */
    RunStack *stack;          /* its context's; if hidden, that of its nearest caller that is not, or NULL */
    RunEdge *edge;            /* NULL if it is no call */
} TreeNode;

typedef struct {
    RunFunction *stored; /* NULL for function 0, and until a node needs it */
    bool is_shown;       /* by one of its nodes */
} TreeFunction;

typedef struct {
    RegionLane *lane;
    bool is_full;    /* so that some stacks have lost their callers */
    bool is_advised; /* its shim is told what the rules say */
    TableView node_view, function_view;
    GArray *nodes, *functions, *counters; /* of TreeNode, TreeFunction, and Counters by node */
} Tree;

void tree_init(Tree *tree, RegionLane *lane);
void tree_clear(Tree *tree);
/* Takes in new nodes. `nodes_left` is the region's allowance, which it lowers. */
void tree_extend(Tree *tree, Region *region, Names *names, Run *run, uint32_t *nodes_left);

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
