/* Later columns: those that tables made by the first release lack, for preempted time and gaps. Such tables keep
 * working without them. They are not altered unasked, since on a cluster each shard's would have to come first. */
#pragma once

#include "client/profctl/analysis/clickhouse/server.h"
#include "schema/store/database.h"

/* Asks the server, and keeps the answer in a temporary table for the next two functions. */
bool later_columns_look_for(Server *server, Database *database, GError **error);
bool later_columns_exist(Database *database);
bool later_columns_have_metrics(Database *database); /* whether there is a table for them */
