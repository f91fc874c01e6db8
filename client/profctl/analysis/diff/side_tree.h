/* Side tree: the stacks of one of a side's runs, with times as a comparison takes them. */
#pragma once

#include "client/profctl/analysis/diff/side.h"
#include "client/profctl/analysis/stack_tree.h"

/* A run with a metric has its amounts in place of wall time. Nothing is marked as idle. */
StackTree *side_tree_read(const Side *side, const SideRun *run);
/* As stack_tree_read_blocked(), with the run's own idle time marked. */
StackTree *side_tree_read_waits(const Side *side, const SideRun *run);
