/* Stack rates: the stacks of two sides in one tree, matched by their functions' names, with their time per second.
 * The kernel's frames count as the code that called them. It reads no database. */
#pragma once

#include "client/profctl/analysis/diff/measure.h"

/* Arrays have side A and then side B. Times are the stack's own, in nanoseconds a second. */
typedef struct StackRate {
    const char *name; /* interned; NULL at the root */
    struct StackRate *parent, *first_child, *next_sibling;
    unsigned index; /* in `all` */
    unsigned depth; /* without the C library's frames */
    bool is_libc;
    double running[2], blocked[2], preempted[2];
    bool is_idle; /* its blocked time is waiting for work; see idle.h */
} StackRate;

typedef struct {
    GPtrArray *all; /* of StackRate; the root is first, and a parent comes before its children */
    GHashTable *by_place;
} StackRates;

StackRates *stack_rates_new(void);
void stack_rates_free(StackRates *rates); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackRates, stack_rates_free)

/* The tree's stack for each of the run's, added if it is new. The caller frees the array. */
StackRate **stack_rates_match(StackRates *rates, const RunRows *rows);
/* Adds a run's times to a side, divided by `seconds`. */
void stack_rates_add(StackRates *rates, const RunRows *rows, int side, double seconds);
