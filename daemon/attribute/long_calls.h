/* Long calls: finds the long calls of a function that was only counted.
 *
 * A function that is on every sample of a stretch in which its count did not rise has made one call. The same holds
 * for a single wait, and for as long as one of its timed callees lasted. All times are CLOCK_MONOTONIC. */
#pragma once

#include "daemon/attribute/timeline.h"

enum { LONG_CALL_NS = 20000000 }; /* a call that may have lasted this long is found */

/* A time in which one thread did not enter a function, after a counted call. */
typedef struct {
    RunFunction *function;
    int64_t before_ns, from_ns; /* between these two it was entered `entries` times */
    int64_t until_ns, after_ns; /* and between these again; `after_ns` is INT64_MAX until that is seen */
    uint64_t entries;
} Stretch;

typedef struct {
    const RunFunction *function;
    int64_t start_ns, end_ns;
} TimedCall;

typedef struct {
    const GArray *timeline;
    guint first_new;           /* the calls that earlier moments have ended were found before */
    const GArray *timed_calls; /* of TimedCall: the thread's recent ones */
} ThreadHistory;

typedef struct {
    int64_t start_ns, end_ns;
    const Chain *chain; /* of one of its moments */
} LongCall;

/* Appends to `found` the LongCalls that began with the stretch and have just been seen to end, unless they were timed.
 * A thread's end is a moment with an empty, whole chain. */
void long_calls_find(const ThreadHistory *thread, const Stretch *stretch, GArray *found);
