/* A run's histograms of durations, one for each function, and the percentiles that follow from them. */
#pragma once

#include "schema/store/database.h"
#include "schema/store/run.h"

typedef struct {
    int64_t number; /* in the clock's ticks, so that it stays when the clock's rate is refined */
    int64_t low_ns, high_ns, calls;
} Bucket;

void latency_add(Run *run, RunFunction *function, Bucket added);
void latency_write(Database *database, const Run *run); /* once the functions have ids */
/* Stores one histogram for several, whose `buckets` are given one after another. */
void latency_write_sum(Database *database, int64_t function_id, const char *histograms);
GArray *latency_read(Database *database, int64_t function_id); /* of Bucket, shortest first */
