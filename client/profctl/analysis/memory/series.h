/* Series: the memory of a run, or of runs that follow one another, over time. */
#pragma once

#include "client/profctl/analysis/window.h"
#include "schema/store/database.h"

enum { MEMORY_UNKNOWN = -1 };

/* Any figure may be MEMORY_UNKNOWN. */
typedef struct {
    Window time;                          /* Unix times */
    int64_t rss_bytes, live_bytes;        /* at its end, of all processes together */
    int64_t most_rss_bytes;               /* within it */
    int64_t allocations, allocated_bytes; /* likewise */
    bool is_estimated;                    /* in the heap's figures */
} MemoryPoint;

/* One MemoryPoint for each stored interval whose middle is in the window. `runs` are ids in the file, of int64_t.
 * NULL if some of them went on at the same time. */
GArray *series_read(Database *database, const GArray *runs, Window window);
/* Joins neighbours until there are at most so many. */
void series_thin(GArray *points, guint most);

/* The runs in the file that a run or a window stands for, and its time. NULL for a sum, which has no time. */
GArray *series_runs_of(Database *database, int64_t run, Window *window);
