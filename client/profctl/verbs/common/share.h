/* Share: the part of each function's, stack's or edge's totals that falls in the chosen threads. */
#pragma once

#include "client/profctl/verbs/common/question.h"

typedef enum { SHARE_OF_FUNCTIONS, SHARE_OF_STACKS, SHARE_OF_EDGES } ShareKind;

bool share_is_whole(const Question *question);

/* Unless the share is whole, fills the table `share`, which has an `id`, `calls` and the views' columns of time.
 * Fails if that share is not stored. */
bool share_add_up(Question *question, ShareKind kind, GError **error);

/* The same as a table with the columns of function_stats, stack_stats or call_edges, and the run's rows cut down to it.
 * For a metric, its rows. NULL with an error. */
const char *share_table(Question *question, ShareKind kind, GError **error);
