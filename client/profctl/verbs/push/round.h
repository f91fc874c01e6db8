/* Round: one attempt to bring a server up to date with a database. The cursor is the server's newest snapshot of each
 * run, so the database is only read, and any copy of it can take over. */
#pragma once

#include "client/profctl/analysis/clickhouse/server.h"
#include "client/profctl/analysis/run_choice.h"

typedef struct {
    int64_t spacing_ns;
    const RunChoice *choice; /* NULL for all runs */
    bool ignores_cursors, with_arguments;
} RoundPlan;

typedef struct {
    int64_t runs, snapshots, rows, imported_runs;
    bool has_old_tables, has_window;
} RoundReport;

/* Makes the server's tables if it lacks them. Call it once for a connection. */
bool round_push(Database *database, Server *server, RoundPlan plan, RoundReport *report, GError **error);
