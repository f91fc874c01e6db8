/* Stores the resident memory of a run's processes, and keeps it in step with the run's intervals.
 * Call within a transaction. */
#pragma once

#include "schema/model/run.h"
#include "schema/store/database.h"

void rss_recall(Database *database, Run *run, int64_t run_id);
void rss_write(Database *database, const Run *run);

bool rss_needs_interval(const Run *run);
void rss_write_interval(Database *database, const Run *run, int64_t interval_id);
/* For an interval that several have been merged into. */
void rss_merge_readings(Database *database, int64_t interval_id);
/* Call once the intervals that begin before then are gone. */
void rss_delete_readings(Database *database, int64_t run_id, int64_t until_ns);
/* For a run with a process that ended while no daemon looked. */
void rss_note_lost_process(Database *database, int64_t run_id, int64_t pid);
