/* Storer: the thread that does whatever may wait for the disk: names, collections, commits and pruning.
 * It commits about once a second, soon after a process ends, and when asked. What it cannot store it keeps and tries
 * again. The loop calls everything here, and nothing here blocks it. */
#pragma once

#include "daemon/live_runs.h"
#include "daemon/watches/watches.h"

typedef struct Storer Storer;

/* Takes the database over. */
Storer *storer_new(Database *database, int64_t size_cap);
void storer_configure(Storer *storer, LinkedRuns linked); /* before the start */
/* Before the start. Borrows both; `tags` may be NULL. Without this it refuses to watch. */
void storer_allow_watches(Storer *storer, const WatchSettings *settings, const char *tags);
/* Call once the programs that were already running have been added, so that parents come before their children. */
void storer_start(Storer *storer);
void storer_stop(Storer *storer); /* without storing: sync first */

void storer_add_region(Storer *storer, Region *region);
void storer_note_ended_region(Storer *storer);
/* Takes over the recording that comes with a run's beginning; for other news it is NULL. */
void storer_note_recorder(Storer *storer, const RecorderOrder *order, Recording *recording);
/* Takes a reference. The order has its answer once a later sync is done. */
void storer_add_watch_order(Storer *storer, WatchOrder *order);

/* Returns a ticket. Once storer_synced() reaches it, everything up to now has been stored, or that was tried. */
uint64_t storer_sync(Storer *storer);
int storer_synced_fd(const Storer *storer); /* an eventfd that tells when to ask */
/* `problem` gets a copy of the reason if the last try failed, else NULL. */
uint64_t storer_synced(Storer *storer, char **problem);
void storer_describe(Storer *storer, GKeyFile *status);
