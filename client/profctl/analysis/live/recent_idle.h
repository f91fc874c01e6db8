/* Recent idle time: that which a run has gained since an earlier moment. Each stack is judged as it is now, so a stack
 * that has only just turned out to be idle does not bring its whole past with it. The trees are from idle_mark(). */
#pragma once

#include "client/profctl/analysis/stack_tree.h"

/* How long each stack and function had been blocked at one moment. */
typedef struct BlockedTimes BlockedTimes;
BlockedTimes *blocked_times_of(const StackTree *marked);
/* Takes off what the intervals that end after `since_ns` have added. */
void blocked_times_turn_back(BlockedTimes *times, Database *database, int64_t run, int64_t since_ns);
void blocked_times_free(BlockedTimes *times); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockedTimes, blocked_times_free)

/* A tree of the idle stacks and their callers, with the ids of `marked`, whose `idle` is what they have gained. */
StackTree *recent_idle(const StackTree *marked, const BlockedTimes *earlier);
