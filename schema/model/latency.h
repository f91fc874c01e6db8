/* A run's histograms of durations, one for each function, and the percentiles that follow from them.
 * Those rest on the timed calls alone. The long calls that were found among the counted ones are no fair sample, so
 * they have buckets of their own. */
#pragma once

#include "schema/model/run.h"

typedef struct {
    int64_t number; /* in the clock's ticks, so that it stays when the clock's rate is refined */
    int64_t low_ns, high_ns, calls;
} Bucket;

void latency_add(Run *run, RunFunction *function, Bucket added);
void latency_add_long_call(Run *run, RunFunction *function, int64_t ns);

/* Both join the buckets that are the same, and put the shortest first. */
void latency_merge(GArray *buckets);
void latency_merge_across_clocks(GArray *buckets);
