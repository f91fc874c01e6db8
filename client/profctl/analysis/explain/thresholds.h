/* The thresholds by which explain judges calls. What makes a call slow is `slow_ns` in the view function_latency. */
#pragma once

#include <stdbool.h>

/* Interrupts, page faults and cold caches add up to this much to a call, through no fault of its code. */
#define INTERRUPTION_NS 500e3
/* A busy machine takes a core away for a time slice or so. One call that loses more has stalled, and need not recur. */
#define STALL_NS 10e6

/* The share of a time, or of some calls, from which one part may stand for the whole. */
#define MOST_SHARE 0.75
/* The share of a time below which a part is not worth a sentence. */
#define MINOR_SHARE 0.05
/* The probability below which a likeness among slow calls is no accident. Each cause tries several tags and callers. */
#define ACCIDENT_CHANCE 0.02

static inline bool is_most(double part, double whole) { return part >= MOST_SHARE * whole; }
static inline bool is_minor(double part, double whole) { return part < MINOR_SHARE * whole; }
