/* Stores the counts of the samples that measure time, by function and by line. Call within a transaction, once its
 * functions have ids. */
#pragma once

#include "schema/model/run.h"
#include "schema/store/database.h"

void samples_write(Database *database, const Run *run);

/* Only samples tell how long a run waited. */
static inline SqlValue samples_waiting(const Run *run, int64_t ns) {
    return run->sampling.event ? SQL_INT(ns) : SQL_NULL;
}

/* No other profiler's file tells how much of that was for a core. */
static inline SqlValue samples_preempted(const Run *run, int64_t ns) {
    return run->import.format ? SQL_NULL : samples_waiting(run, ns);
}
