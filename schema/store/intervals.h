/* Intervals: a run's totals cut up by time, for --since and --until. Call within a transaction. */
#pragma once

#include "schema/model/run.h"
#include "schema/store/database.h"

/* Records what is unstored in the run as having happened since its last interval. Its rows must have their ids. */
void intervals_add(Database *database, const Run *run);
/* Merges some of the intervals that have grown old; returns whether there may be more. */
bool intervals_roll_up(Database *database, int64_t now_ns);
