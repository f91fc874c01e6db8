/* Walks a run's stacks depth first, with memory for one stack at a time. */
#pragma once

#include "client/profctl/export/job.h"

typedef struct {
    int64_t stack_id, function_id; /* the function is 0 for [truncated] */
    char *name;
} Step;

/* A stack's own share of the run or of the window. What is unknown is 0. */
typedef struct {
    const Step *steps; /* outermost first */
    size_t depth;
    int64_t calls, amount;
    int64_t ns[TIME_KINDS];
} WalkedStack;

typedef void StackVisitor(const Export *export, const WalkedStack *stack, void *data);
void walk_stacks(const Export *export, StackVisitor *visit, void *data);

/* For a format with one number to a stack. */
static inline int64_t walk_weight(const Export *export, const WalkedStack *stack) {
    return export->is_timed ? stack->ns[export->time] : export->amount_unit ? stack->amount : stack->calls;
}
