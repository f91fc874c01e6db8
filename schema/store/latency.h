/* A run's histograms of durations, one for each function, and the percentiles that follow from them.
 * Those rest on the timed calls alone. The long calls that were found among the counted ones are no fair sample, so
 * they have buckets of their own. */
#pragma once

#include "schema/store/database.h"
#include "schema/store/run.h"

typedef struct {
    int64_t number; /* in the clock's ticks, so that it stays when the clock's rate is refined */
    int64_t low_ns, high_ns, calls;
} Bucket;

void latency_add(Run *run, RunFunction *function, Bucket added);
void latency_add_long_call(Run *run, RunFunction *function, int64_t ns);
void latency_write(Database *database, const Run *run); /* once the functions have ids */
/* Stores one histogram for several, whose `buckets` and `long_buckets` are each given one after another.
 * `is_scaled` says that some are of format 1, which scaled the timed calls up to all. */
void latency_write_sum(Database *database, int64_t function_id, const char *timed, const char *found, bool is_scaled);
GArray *latency_read(Database *database, int64_t function_id); /* of Bucket: the timed calls, shortest first */
