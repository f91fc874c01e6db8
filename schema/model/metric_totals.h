/* MetricTotals: what some entries of a metric come to, for each stack, function, edge and line. */
#pragma once

#include "schema/model/metrics.h"

typedef struct {
    int64_t amount, samples;
    double variance;
} MetricAmount;

typedef struct {
    const void *subject; /* a RunStack, or else a RunFunction */
    RunFunction *caller; /* of an edge; may be NULL */
    SourceLine place;    /* of an edge or a line */
    MetricAmount total, self;
} MetricRow;

typedef struct {
    GHashTable *stacks, *functions, *edges, *lines; /* sets of MetricRow */
    MetricAmount whole;
    bool is_estimated;
} MetricTotals;

/* `entries` points to MetricEntries as a RunMetric keeps them. The time it takes grows with the number of rows. */
MetricTotals metric_totals_of(const GPtrArray *entries);
void metric_totals_clear(MetricTotals *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetricTotals, metric_totals_clear)
