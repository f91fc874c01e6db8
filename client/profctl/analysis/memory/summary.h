/* Summary: a run's memory as a whole, in a few lines that the terminal and the report share. */
#pragma once

#include "schema/store/database.h"

/* For a row of `runs` or `process_rss`: the best that is known of its peak, and whether that is only a lower bound. */
#define RSS_PEAK_COLUMNS \
    " coalesce(peak_rss_bytes, seen_peak_rss_bytes) AS peak_rss, peak_rss_bytes IS NULL AS is_rss_least"

#define MEMORY_WAS_NOT_READ "its processes ended before their memory was read, or the first release recorded it"

typedef struct {
    const char *label, *text; /* which last as long as the program */
} MemoryLine;

/* Of MemoryLine, for what is known among "Heap", "Mapped" and "RSS". The run may be a sum or a window. */
GArray *memory_summarize(Database *database, int64_t run);
bool memory_has_heap(Database *database, int64_t run);
/* A sentence for a view of live bytes over time, or NULL if each of `runs` had the heap of one process at most. */
const char *memory_remark_on_ended(Database *database, const GArray *runs);

/* "1.24 MB", with ~ before an estimate. It lasts as long as the program. */
const char *memory_bytes(int64_t bytes, bool is_estimated);
