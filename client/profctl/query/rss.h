/* What every verb says of a run's resident memory. */
#pragma once

#include "schema/store/database.h"

/* For a row of `runs` or `process_rss`: the best that is known of its peak, and whether that is only a lower bound. */
#define RSS_PEAK_COLUMNS \
    " coalesce(peak_rss_bytes, seen_peak_rss_bytes) AS peak_rss, peak_rss_bytes IS NULL AS is_rss_least"

/* As in "peak RSS 144 MB in the largest process". NULL if nothing is known. It lasts as long as the program. */
const char *rss_describe_peak(Database *database, int64_t run);
