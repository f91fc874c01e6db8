/* Groups: answers --by, with the least, the mean and the most that any host, rank or value of a tag has of a figure. */
#pragma once

#include "client/profctl/verbs/common/share.h"

/* `figure` is a column of function_stats or stack_stats, as `kind` says. */
bool groups_compare(const Question *question, ShareKind kind, const char *figure, GError **error);
