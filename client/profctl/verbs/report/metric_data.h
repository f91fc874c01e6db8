/* The report's data on a run's metrics and on its memory. The run may be a sum or a window. */
#pragma once

#include "client/profctl/verbs/report/rows.h"

/* Call it before the functions are listed: it adds those that it names to the table `shown_functions`. */
void metric_data_add(json_t *data, Database *database, int64_t run);
