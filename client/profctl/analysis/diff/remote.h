/* The sides of `diff --from`. */
#pragma once

#include "client/profctl/analysis/clickhouse/selection.h"
#include "client/profctl/analysis/diff/side.h"

/* A database of the runs that `text` chooses among those of `both`. `text` has labels,
 * uuids, NAME=VALUE, since=TIME and until=TIME, with commas between, and may end in @FROM..TO. */
Database *remote_open_side(Server *server, const Selection *both, const char *text, Metric metric, GError **error);
bool remote_has_window(const char *text); /* written as @FROM..TO */
