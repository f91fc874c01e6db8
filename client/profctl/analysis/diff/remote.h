/* The sides of `diff --from`. */
#pragma once

#include "client/profctl/analysis/clickhouse/selection.h"
#include "client/profctl/analysis/diff/origin.h"
#include "client/profctl/analysis/diff/profile.h"

/* Fetches the runs that `text` chooses among those of `both`. `text` has labels, uuids, NAME=VALUE, since=TIME and
 * until=TIME, with commas between, and may end in @FROM..TO. */
bool remote_open_side(Origin *origin, Server *server, const Selection *both, const char *text, Metric metric,
                      GError **error);
