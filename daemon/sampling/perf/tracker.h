/* Tracker: follows the sampled processes and threads through their perf records, and tallies where they ran and
 * waited. Records must come oldest first. One thread at a time. */
#pragma once

#include "daemon/sampling/batch.h"

typedef struct Tracker Tracker;

Tracker *tracker_new(const WireSampling *sampling);
void tracker_free(Tracker *tracker); /* and with it the images that its tallies point to */

/* For a process that was running before its records began. */
void tracker_adopt(Tracker *tracker, uint32_t pid, const GArray *tids, uint64_t now_ns);
void tracker_handle(const Record *record, void *tracker);
/* Looks up the stacks of waits that lack a whole one. Call when the records up to `now_ns` have been handled. */
void tracker_inspect_waits(Tracker *tracker, uint64_t now_ns);
/* Reads the processes' mappings anew if records were lost, since some may have told of those. */
void tracker_repair_losses(Tracker *tracker, uint64_t now_ns);

/* Waits that go on are tallied up to `now_ns`. */
Tally *tracker_take_tally(Tracker *tracker, uint64_t now_ns);
uint64_t tracker_waiting_stacks(const Tracker *tracker); /* taken by the kernel so far */
