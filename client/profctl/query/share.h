/* Share: the part of each function's, stack's or edge's totals that falls in the chosen threads or time window. */
#pragma once

#include "client/profctl/query/question.h"

typedef enum { SHARE_OF_FUNCTIONS, SHARE_OF_STACKS, SHARE_OF_EDGES } ShareKind;

bool share_is_whole(const Question *question);

/* A table with the columns of function_stats, stack_stats or call_edges, and the run's rows cut down to their share.
 * NULL with an error if that share is not stored. */
const char *share_table(Question *question, ShareKind kind, GError **error);
