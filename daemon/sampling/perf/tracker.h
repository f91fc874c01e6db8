/* Tracker: follows the sampled processes and threads through their perf records, and makes batches of where they ran
 * and waited. Records must come oldest first. One thread at a time. */
#pragma once

#include "daemon/sampling/batch.h"
#include "daemon/sampling/perf/event_set.h"

typedef struct Tracker Tracker;

Tracker *tracker_new(const WireSampling *sampling, bool sees_kernel);
void tracker_free(Tracker *tracker); /* and with it the images that its batches point to */

/* For a process that was running before its records began. */
void tracker_adopt(Tracker *tracker, const OpenedProcess *process, uint64_t now_ns);
void tracker_handle(const Record *record, void *tracker);
/* Looks up the stacks of waits that lack a whole one. Call when the records up to `now_ns` have been handled. */
void tracker_inspect_waits(Tracker *tracker, uint64_t now_ns);
/* Reads the processes' mappings anew if records were lost, since some may have told of those. */
void tracker_repair_losses(Tracker *tracker, uint64_t now_ns);
void tracker_note_quick_clock(Tracker *tracker, bool is_on, uint64_t since_ns);

/* It has every thread's time up to `now_ns`. */
Batch *tracker_take_batch(Tracker *tracker, uint64_t now_ns, bool is_last);
uint64_t tracker_waiting_stacks(const Tracker *tracker);  /* taken by the kernel so far */
int64_t tracker_short_threads_ns(const Tracker *tracker); /* for which threads that proved short have run so far */
