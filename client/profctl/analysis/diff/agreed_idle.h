/* AgreedIdle: the waits that a comparison leaves out. analysis/idle judges each run by itself. So that both sides are
 * treated alike, a stack's wait is idle here only if it is idle in every run that has it, and is no delay. */
#pragma once

#include "client/profctl/analysis/diff/delay.h"
#include "client/profctl/analysis/diff/side.h"

typedef struct AgreedIdle AgreedIdle;

/* NULL unless all runs tell waiting from running; the other functions accept that, and find no idle time. */
AgreedIdle *agreed_idle_find(const Side sides[2]);
void agreed_idle_free(AgreedIdle *waits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AgreedIdle, agreed_idle_free)

void agreed_idle_mark(AgreedIdle *waits, StackTree *tree); /* of one of those runs, from side_tree_read() */
Delay agreed_idle_delay(const AgreedIdle *waits);
bool agreed_idle_has_unseen(const AgreedIdle *waits); /* whether any of it is waiting with no known stack */
