/* Idle: finds a run's idle time by the rule in rule.h, for a tree or for SQL. A run that was not sampled has none. */
#pragma once

#include "client/profctl/analysis/stack_tree.h"

/* Sets `idle` in the times of the tree's stacks and functions, and the whole in the root's total. A stack's own blocked
 * time is idle either wholly or not at all. */
void idle_mark(StackTree *tree, Database *database, int64_t run);
/* The last step of that, for a tree whose stacks have `self.idle`. */
void idle_add_up(StackTree *tree);

/* Fills these temporary tables, which have a row only where there is idle time, and returns the run's whole:
 *   idle_stacks (id, total_ns, self_ns)    idle_functions (id, total_ns, self_ns) */
int64_t idle_fill_tables(const StackTree *marked, Database *database);

/* "~12.3 s idle, in aeApiPoll (61%) and next_job (30%)", to be freed; NULL if there is no idle time. */
char *idle_describe(const StackTree *marked);
