/* Stack changes: a comparison by stack, for a flame graph. */
#pragma once

#include "client/profctl/analysis/diff/diff.h"
#include "client/profctl/analysis/diff/joint_tree.h"

/* The data of each stack. Its values are on the same basis as the changes, so the stacks that end in a function add up
 * to its self value there. Calls add up as far as they are known by stack. */
typedef struct {
    double own[2];        /* in A and in B */
    const Change *change; /* of its function; NULL if that has no row */
} StackChange;

JointTree *stack_changes_read(const Diff *diff); /* it borrows the changes */
