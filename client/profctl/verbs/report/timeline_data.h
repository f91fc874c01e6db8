/* The report's timeline of a watched service or a time window. */
#pragma once

#include "client/profctl/analysis/run_choice.h"

#include <jansson.h>

/* Adds nothing for a whole run that is no watch's. Call it before run_choice_open(), which hides the other times. */
bool timeline_data_add(json_t *data, Database *database, const RunChoice *choice, GError **error);
