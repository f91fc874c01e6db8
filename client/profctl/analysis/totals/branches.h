/* Branches: a run's stacks as a tree in memory, or the stacks beneath some functions merged into one tree for each.
 * Nothing here recurses, because a stack may be as deep as the program has functions. */
#pragma once

#include "client/profctl/analysis/totals/totals.h"

typedef struct {
    const char *name;
    int64_t function_id;
    int64_t calls, total, self;           /* in nanoseconds or the metric's unit; each may be TREE_UNKNOWN */
    TreeTime total_time, self_time;       /* of all kinds */
    double total_variance, self_variance; /* these three are a metric's */
    int64_t growth;
    int64_t weight;                          /* what it is ranked by */
    guint parent, first_child, next_sibling; /* indexes, where 0 is the trunk, or none */
    guint depth;                             /* 1 for a root */
    guint hidden_children;
    bool has_figures, estimated, self_estimated;
    bool is_wanted; /* by the filters */
} Branch;

typedef struct {
    GArray *all;    /* of Branch, each after its parent; the first is the trunk, which the roots hang from */
    int64_t wanted; /* how many the filters leave */
    bool has_calls;
} Branches;

/* Borrows the names of `tree`, which is that of TOTALS_OF_TREE. Links the branches that the limit and the depth leave,
 * the heaviest first. */
Branches branches_grow(const Question *question, const StackTree *tree);
void branches_clear(Branches *branches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Branches, branches_clear)

static inline Branch *branch_at(const Branches *branches, guint index) {
    return &g_array_index(branches->all, Branch, index);
}
