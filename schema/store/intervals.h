/* Intervals: a run's totals cut up by time, for --since and --until. Call within a transaction. */
#pragma once

#include "schema/model/run.h"
#include "schema/store/database.h"

/* Records what is unstored in the run as having happened since its last interval. Its rows must have their ids.
 * A new interval starts at `earliest_ns` if that is later, and the time before it then has none. */
void intervals_add(Database *database, const Run *run, int64_t earliest_ns);
void intervals_delete(Database *database, int64_t run_id, int64_t until_ns); /* those that begin before then */
