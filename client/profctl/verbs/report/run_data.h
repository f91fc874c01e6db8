/* What the report of one run holds. Each list is cut to what a page can take, heaviest first. */
#pragma once

#include "client/profctl/verbs/report/rows.h"

/* Adds to `data`. It leaves the temporary table `shown_functions`. The caller checks the database's error. */
void run_data_add(json_t *data, Database *database, int64_t run);
