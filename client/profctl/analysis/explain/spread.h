/* Spread: how long a function's calls took, from its histogram, and where "slow" begins. */
#pragma once

#include "client/profctl/analysis/explain/program.h"

typedef struct {
    int64_t low_ns, high_ns, calls;
    bool is_found; /* long calls among the counted ones, which are no fair sample */
} Bucket;

typedef struct {
    GArray *buckets;             /* shortest first */
    int64_t calls;               /* that were timed to their end */
    bool is_partial;             /* others were only counted */
    int64_t typical_ns, slow_ns; /* a call is slow from slow_ns on, which is a bucket's edge */
    int64_t slow_calls;
    double extra_ns; /* of all slow calls, over the typical */
} Spread;

Spread spread_read(const Program *program, const Function *function); /* with the median as typical */
void spread_set_typical(Spread *spread, int64_t typical_ns);
int64_t spread_percentile(const Spread *spread, int percent);
void spread_clear(Spread *spread);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spread, spread_clear)
