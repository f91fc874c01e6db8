/* Selection: finds runs on a server, and the two snapshots of each between which a time window lies. */
#pragma once

#include "client/profctl/analysis/clickhouse/server.h"
#include "schema/store/database.h"

/* Each may be NULL. */
typedef struct {
    const char *runs; /* labels and uuids, with commas between */
    char **tags;      /* as in RunChoice */
    const char *since, *until;
} Selection;

/* A temporary database with the runs' records, tags and rules, each cut to the window and numbered by its start. Its
 * table `bounds` has each run's snapshots, with the `sign` 1 for the later one and -1 for any earlier one.
 * Remarks on the times that a window really covers. NULL with an error if there is no such run. */
Database *selection_open(const Selection *selection, Server *server, GError **error);
