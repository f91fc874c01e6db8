/* Unusual: finds the stretches in which a service's use of the cores stood out. It reads nothing but its arguments. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What all threads did in a time that was recorded throughout. */
typedef struct {
    int64_t start_ns, end_ns;
    double cpu_ns, preempted_ns;
    int64_t rss_bytes; /* the most in that time; 0 if unknown */
} Load;

/* Where several hold, the first is told: more work also brings more waiting, and waiting takes CPU time away. */
typedef enum { UNUSUAL_BUSY, UNUSUAL_PREEMPTED, UNUSUAL_QUIET, UNUSUAL_KINDS } UnusualKind;

typedef struct {
    UnusualKind kind;
    int64_t start_ns, end_ns;  /* bounds of loads */
    double cores, usual_cores; /* CPU time a second, or for UNUSUAL_PREEMPTED the time waiting for a core */
} Unusual;

/* How far from a stretch the loads can lie that decide on it. */
#define UNUSUAL_CONTEXT_NS (8 * INT64_C(86400000000000))

/* The loads are in order and do not overlap, and neither do the results, which are the caller's.
 * `rate_hz` is how many samples a second of CPU time brings. */
GArray *unusual_find(const Load *loads, size_t count, double rate_hz);

/* The nanoseconds that it has more or less than usual, which stay the same when intervals are merged. */
double unusual_size(const Unusual *stretch);
