/* Stores each part of a run, in a file of that part's name. The writer calls these once the functions, stacks and edges
 * have their ids. */
#pragma once

#include "schema/store/writer.h"

void calls_write(Database *database, const Run *run); /* after measures_write() */
void commands_write(Writer *writer, const Run *run);
void gaps_write(Database *database, const Run *run);
void latency_write(Database *database, const Run *run);
void measures_write(Writer *writer, Run *run);
void metrics_write(Writer *writer, const Run *run);
void rules_write(Database *database, const Run *run);
void threads_write(Writer *writer, Run *run); /* after commands_write() */

void commands_recall(Database *database, Run *run, int64_t run_id);
void rules_recall(Database *database, Run *run, int64_t run_id);
void threads_recall(Database *database, Run *run, int64_t run_id);

/* Stores one histogram for several, whose `buckets` and `long_buckets` are each given one after another.
 * `is_scaled` says that some are of format 1, which scaled the timed calls up to all. */
void latency_write_sum(Database *database, int64_t function_id, const char *timed, const char *found, bool is_scaled);
GArray *latency_read(Database *database, int64_t function_id); /* of Bucket: the timed calls, shortest first */
