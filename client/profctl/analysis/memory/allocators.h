/* Allocators: the functions, stacks or lines of a run, each with all of the heap's metrics in one row. */
#pragma once

#include "client/profctl/analysis/question.h"

typedef enum {
    HEAP_ALLOCATIONS,
    HEAP_ALLOCATED,
    HEAP_PEAK,
    HEAP_LIVE,
    HEAP_LIVE_ALLOCATIONS,
    HEAP_SHORT_LIVED,
    HEAP_MEASURES
} HeapMeasure;

/* Its texts last as long as the program. */
typedef struct {
    ChosenMetric metrics[HEAP_MEASURES]; /* without a name where the run lacks one */
    HeapMeasure ranking;
    const char *source; /* a table of all rows */
    /* A statement. Each metric has a column of its name and one with _error; then growth_bytes and estimated. */
    const char *rows;
} Allocators;

/* Fails if the run lacks what the question sorts by. */
bool allocators_find(Allocators *allocators, const Question *question, MetricRows kind, GError **error);
const char *allocators_measure_name(HeapMeasure measure);

/* Tables of the chosen functions' ranges of sizes, and of the run's processes. */
const char *allocators_by_size(const Question *question);
const char *allocators_by_process(void);
