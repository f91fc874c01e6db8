/* StackTree: the stacks of a run, a sum or a window, in memory. Whatever walks stacks reads them through this.
 * The caller owns the tree and checks the database's error. All that the tree points to lasts until stack_tree_free().
 * Walk it with loops over `stacks`, since a stack may be as deep as the program has functions. */
#pragma once

#include "client/profctl/analysis/metric.h"

#define TREE_UNKNOWN INT64_C(-1)

/* In nanoseconds. What a run does not know is 0. */
typedef struct {
    int64_t wall;
    int64_t wait;      /* the part of it off the cores */
    int64_t preempted; /* the part of that in which the thread was ready to run */
    int64_t idle;      /* the part of the rest in which it had nothing to do; see idle.h */
} TreeTime;

static inline int64_t tree_cpu(TreeTime time) { return time.wall - time.wait; }
static inline int64_t tree_blocked(TreeTime time) { return time.wait - time.preempted; }
static inline int64_t tree_work(TreeTime time) { return time.wall - time.idle; }

typedef struct {
    int64_t amount, error, growth; /* as metric_rows() has them */
} TreeAmount;

typedef struct {
    int64_t id;                       /* 0 for [truncated] */
    const char *name, *module, *file; /* the last two may be NULL */
    int64_t calls;                    /* TREE_UNKNOWN without hooks */
    TreeTime total, self;             /* as in function_stats, where inlined code is part of its host's self time */
    bool is_estimated;
} TreeFunction;

typedef struct TreeStack {
    int64_t id;
    TreeFunction *function; /* NULL at the root */
    struct TreeStack *parent, *first_child, *next_sibling;
    unsigned index, depth; /* both 0 at the root */
    int64_t calls;         /* may be TREE_UNKNOWN */
    TreeTime total, self;
    TreeAmount total_amount, self_amount; /* in a metric's tree, which has no times */
    bool has_time;                        /* false where calls were only counted */
    bool is_estimated, is_self_estimated;
} TreeStack;

typedef struct {
    GPtrArray *stacks;    /* the root, which has no figures, and then each stack after its parent */
    GPtrArray *functions; /* all of the run's, and [truncated] */
    GHashTable *stacks_by_id, *functions_by_id;
    GStringChunk *texts;
    bool has_hooks; /* they took some of the run's time */
} StackTree;

StackTree *stack_tree_read(Database *database, int64_t run);
/* Only the stacks in or beneath which a thread was blocked, which are usually few. */
StackTree *stack_tree_read_blocked(Database *database, int64_t run);
/* The same of one of the runs behind a sum or a window, which hide it. It has only the functions of those stacks. */
StackTree *stack_tree_read_hidden(Database *database, int64_t run);
/* The stacks that have some of the metric; for time, all. */
StackTree *stack_tree_read_metric(Database *database, int64_t run, const ChosenMetric *metric);
void stack_tree_free(StackTree *tree); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackTree, stack_tree_free)

/* For a walk whose memory must not grow with the run. This tree has only its root, and the walker reads and frees each
 * stack's callees in turn. They are in neither `stacks` nor `stacks_by_id`, and are linked by falling function id.
 * Among them are the stacks that have only a metric, such as those of the heap, whose times are 0. */
StackTree *stack_tree_read_root(Database *database, int64_t run);
void stack_tree_read_callees(const StackTree *tree, Database *database, int64_t run, TreeStack *caller);
void stack_tree_free_callees(TreeStack *caller); /* which have none of their own any more */

/* For a tree that comes from no database. These add a copy, whose links and texts they set. */
StackTree *stack_tree_new(void);
TreeFunction *stack_tree_add_function(StackTree *tree, TreeFunction function);
TreeStack *stack_tree_add_stack(StackTree *tree, TreeStack *parent, TreeStack stack);

static inline TreeStack *stack_tree_root(const StackTree *tree) { return tree->stacks->pdata[0]; }
TreeStack *stack_tree_find(const StackTree *tree, int64_t stack_id);           /* NULL if there is none */
TreeFunction *stack_tree_function(const StackTree *tree, int64_t function_id); /* [truncated] if there is none */
/* Whether none of its callers is of the same function. Only then does its time count in the total of its edge. */
bool stack_tree_is_outermost(const TreeStack *stack);

/* The time that hooks took in a stack, or all 0: what its total has beyond its own time and its callees'. A flame graph
 * shows it as a callee named [hooks], so that each bar is as wide as its total. Ask before any callee is pruned, and
 * not of a tree from stack_tree_read_blocked(). */
TreeTime stack_tree_hooks_time(const StackTree *tree, const TreeStack *stack);
