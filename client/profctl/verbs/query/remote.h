/* The database that answers `query --from`. */
#pragma once

#include "client/profctl/verbs/query/options.h"

/* It holds only the chosen runs and times. Unless the subject lists runs, they are summed as RUN_SUM. */
Database *remote_open(const Options *options, const Subject *subject, TimeKind time, GError **error);
