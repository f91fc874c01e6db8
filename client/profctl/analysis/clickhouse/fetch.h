/* Fetch: fills the database of a selection with its runs' totals, so that it answers as a file does. */
#pragma once

#include "client/profctl/analysis/clickhouse/selection.h"

typedef enum { DETAIL_FUNCTIONS, DETAIL_STACKS /* and functions */ } Detail;

bool fetch_each_run(Server *server, Database *database, Detail detail, GError **error);
/* Leaves RUN_SUM, as run_choice_open() does. The server adds up unless the runs are `also_apart`. */
bool fetch_sum(Server *server, Database *database, Detail detail, bool also_apart, GError **error);

/* "40 runs on 3 hosts", for a database that is not summed. The text lasts as long as the program. */
const char *fetch_describe_runs(Database *database);
