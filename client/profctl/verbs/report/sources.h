/* The annotated source of a run's heaviest functions. */
#pragma once

#include "client/profctl/analysis/source/source.h"
#include "client/profctl/verbs/report/rows.h"

json_t *sources_list(Database *database, int64_t run, char *const *folders);
