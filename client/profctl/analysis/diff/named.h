/* Loads both sides of a comparison by one of the runs' own metrics, or by their peak RSS. */
#pragma once

#include "client/profctl/analysis/diff/side.h"

#define NAMED_PEAK_RSS "peak_rss_bytes" /* which only the whole run has */

/* Call it after side_find(). Runs that lack the metric are left out; it fails if a side has no other. */
bool named_load(Side sides[2], const char *name, GError **error);
