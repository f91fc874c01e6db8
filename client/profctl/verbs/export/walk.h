/* Walks a run's stacks depth first, with memory for one stack at a time. */
#pragma once

#include "client/profctl/verbs/export/job.h"

/* The time that hooks took in a stack is walked as a callee, so that each bar of a flame graph is as wide as its total.
 */
#define WALK_HOOKS_NAME "[hooks]"
#define WALK_HOOKS_ID (INT64_C(1) << 62)

typedef struct {
    int64_t wall_ns, wait_ns, preempted_ns;
} WalkedTime;

typedef struct {
    int64_t stack_id, function_id; /* the function is 0 for [truncated] */
    char *name;
    WalkedTime unwalked; /* of its total */
} Step;

/* A stack's own share of the run or of the window. What is unknown is 0. */
typedef struct {
    const Step *steps; /* outermost first */
    size_t depth;
    int64_t calls, amount, heap[EXPORT_HEAP_METRICS];
    int64_t ns[TIME_KINDS];
} WalkedStack;

typedef void StackVisitor(const Export *export, const WalkedStack *stack, void *data);
void walk_stacks(const Export *export, StackVisitor *visit, void *data);

/* For a format with one number to a stack. */
static inline int64_t walk_weight(const Export *export, const WalkedStack *stack) {
    return export->metric.name ? stack->amount : export->is_timed ? stack->ns[export->time] : stack->calls;
}
