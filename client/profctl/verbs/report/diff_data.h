/* What the report of a comparison holds. */
#pragma once

#include "client/profctl/analysis/diff/origin.h"
#include "client/profctl/verbs/report/rows.h"

/* Adds to `data`. Each side is a run's id, or a label for all its runs. Runs without times are compared by calls. */
bool diff_data_add(json_t *data, const Origin origins[2], char *const given[2], const char *metric_name,
                   GError **error);
