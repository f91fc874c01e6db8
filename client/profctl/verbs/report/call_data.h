/* The part of a report's data that is about single calls: the findings, the slow calls, and the waits for locks. */
#pragma once

#include "client/profctl/verbs/report/rows.h"

/* Adds the functions that it names to the temporary table `shown_functions`. */
void call_data_add(json_t *data, Database *database, int64_t run);
