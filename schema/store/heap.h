/* Adds to a run what is known of its heaps besides their metrics, for the views `process_heap` and `heap_sizes`. */
#pragma once

#include "schema/model/run.h"
#include "schema/store/database.h"

typedef struct {
    int64_t allocations, frees, short_lived_allocations, allocated_bytes, peak_bytes, live_bytes;
    int64_t mapped_bytes, live_mapped_bytes, sample_bytes, peak_estimated;
} HeapTotals;

void heap_set_totals(Run *run, int64_t process_key, uint32_t pid, const char *command, const HeapTotals *totals);

typedef struct {
    RunFunction *function; /* NULL for [truncated] */
    int64_t high_bytes;
    int64_t allocations, allocated_bytes;
    bool is_estimated;
} HeapSizes;

void heap_add_sizes(Run *run, const HeapSizes *added);

/* For a run that was to have its allocations recorded: whether it has neither those nor a gap that says why. */
bool heap_is_unaccounted_for(Database *database, int64_t run);
void heap_store_gap(Database *database, int64_t run, const char *cause);
