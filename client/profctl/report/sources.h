/* The annotated source of a run's heaviest functions. */
#pragma once

#include "client/profctl/annotate/source.h"
#include "client/profctl/report/rows.h"

json_t *sources_list(Database *database, int64_t run, char *const *folders);
