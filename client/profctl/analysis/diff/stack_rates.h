/* Stack rates: the stacks of two windows in one tree, with their time per second. The kernel's frames count as the code
 * that called them. */
#pragma once

#include "client/profctl/analysis/diff/joint_tree.h"
#include "client/profctl/analysis/diff/side.h"

/* The data of each stack: its own times in nanoseconds a second, of side A and then side B. */
typedef struct {
    double running[2], preempted[2], idle[2];
    double blocked[2]; /* without the idle time */
} StackRate;

JointTree *stack_rates_read(const Side sides[2]);
/* Adds the times of one run, divided by `seconds`. */
void stack_rates_add(JointTree *rates, const StackTree *run, int side, double seconds);
