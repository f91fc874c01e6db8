/* Groups: answers --by, with the least, the mean and the most that any host, rank or value of a tag has of a figure. */
#pragma once

#include "client/profctl/analysis/totals/totals.h"

/* Its texts last as long as the program. */
typedef struct {
    const char *rows;   /* a statement, with least_UNIT, mean_UNIT, most_UNIT, ratio, least_in, most_in and estimated */
    const char *source; /* a table of all the rows that there are */
    const char *unit;   /* "ns", "calls" or the metric's "amount" */
    const char *remark;
} Groups;

/* `totals` are of functions or stacks, as `kind` says. `figure` is one of their columns. */
bool groups_compare(Groups *groups, const Question *question, RunTotals *totals, TotalsKind kind, const char *figure,
                    GError **error);
