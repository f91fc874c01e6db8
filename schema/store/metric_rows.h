/* Metric rows: the four tables that hold a metric's amounts. Call within a transaction, once the run's functions and
 * stacks have their ids. */
#pragma once

#include "schema/model/metric_totals.h"
#include "schema/store/database.h"

/* The values of run_metrics.part. Only a peak whose processes still run has the second and third, and only a level in a
 * window of time has the last. */
typedef enum { PART_WHOLE, PART_ENDED, PART_RUNNING, PART_GROWTH } MetricPart;

/* A row of run_metrics. */
typedef struct {
    int64_t run_id, id;
} MetricId;

/* `prefix` goes before each table's name. */
void metric_rows_add(Database *database, const char *prefix, MetricId metric, const MetricTotals *totals);
void metric_rows_raise(Database *database, MetricId metric, int64_t source_id); /* each to the larger of the two */
void metric_rows_delete(Database *database, MetricId metric);
