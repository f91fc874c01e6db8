/* CountWatch: reads a region's counts every few milliseconds, to learn when each counted function was not entered.
 * One thread does that for all watches. The functions here are the storer's. All times are CLOCK_MONOTONIC. */
#pragma once

#include "daemon/attribute/long_calls.h"
#include "daemon/regions/region.h"

typedef struct CountWatch CountWatch;

typedef struct {
    Stretch stretch; /* without its `function` */
    WireBlock lane;
    uint32_t function, tid;
} LaneStretch;

CountWatch *count_watch_new(Region *region); /* keeps a reference to it */
void count_watch_free(CountWatch *watch);    /* accepts NULL */

/* Reads the counts once more. Returns the LaneStretches that could hold a long call and have ended since the last time
 * but one, or have not ended. */
GArray *count_watch_read(CountWatch *watch);
/* False if, as of the last reading, the lane surely made no counted call of the function between those times. */
bool count_watch_may_have_counted(CountWatch *watch, WireBlock lane, uint32_t function, int64_t start_ns,
                                  int64_t end_ns);
