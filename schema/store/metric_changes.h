/* Metric changes: what a metric gained in one interval, as the packed figures of figures.h.
 * Only stacks' self amounts are kept, since the totals follow from them. A function has a row only for what its self
 * amount has beyond its stacks'. The view stack_growth reads this in plain SQL, and must agree with it. */
#pragma once

#include "schema/model/metrics.h"
#include "schema/store/figures.h"

/* A variance is split in two, since one in squared bytes soon outgrows 64 bits. */
enum { CHANGE_AMOUNT, CHANGE_VARIANCE, CHANGE_LARGE_VARIANCE };

double metric_changes_variance(const FigureRow *row);
/* Adds what is unstored in the run's metrics to the interval. Their rows must have their ids. */
void metric_changes_write(Database *database, const Run *run, int64_t interval_id);
bool metric_changes_exist(const Run *run);
