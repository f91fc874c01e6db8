/* The columns of a table that show a metric. They stand where the times would, and for time they are left out. */
#pragma once

#include "client/profctl/analysis/metric.h"
#include "client/profctl/output/render.h"

/* `part` is "total" or "self". */
TableColumn metric_amount_column(const ChosenMetric *metric, const char *part);
TableColumn metric_error_column(const ChosenMetric *metric, const char *part);
TableColumn metric_growth_column(const ChosenMetric *metric, const char *part);
#define METRIC_COLUMNS(metric, part) metric_amount_column(metric, part), metric_error_column(metric, part)

/* Beside a count of allocations or faults, a count of calls would only mislead. */
TableColumn metric_calls_column(const ChosenMetric *metric);

static inline CellKind metric_cell(const ChosenMetric *metric) {
    return metric_is_bytes(metric) ? CELL_BYTES : CELL_NUMBER;
}
