/* Profile: what a comparison needs to know of one run, wherever its rows came from. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* The last is the self amount of one of the runs' own metrics, such as allocated_bytes. */
typedef enum { METRIC_SELF, METRIC_TOTAL, METRIC_CALLS, METRIC_NAMED } Metric;

/* None has the time in which a thread waited for a core. */
typedef enum { COMPARED_WORK, COMPARED_WALL, COMPARED_CPU } ComparedTime;

/* Bits, since the runs of a side may differ. */
typedef enum { METHOD_TIMED = 1, METHOD_COUNTED = 2, METHOD_SAMPLED = 4 } Method;

/* One function's metric in one run: nanoseconds, calls, or an amount. NAN is unknown. */
typedef struct {
    double value, calls;
    double blocked;                    /* the part of the value that was spent off the cores */
    double variance;                   /* from sampling, and from waits on a busy machine */
    double preempted_share;            /* of the time in which the run's threads were ready to run */
    double hooks;                      /* the hooks' time that was taken out of it, which is itself an estimate */
    double sample_weight, call_weight; /* in a reading per second, what one sample and one call add to it; else 0 */
    double variance_per_unit;          /* of a named metric that is estimated, over its whole run; else 0 */
    double event_variance;             /* of a count of events, which differs by chance even where it is exact */
    unsigned methods;
    bool is_amount; /* in an import's own unit, and not nanoseconds */
} Reading;

typedef struct {
    const char *name, *module, *file; /* interned; the last two may be NULL */
    Reading reading;
} ProfileFunction;

typedef struct {
    GArray *functions; /* of ProfileFunction */
    Reading whole;
    double sample_ns;     /* 0 if code without hooks was not seen */
    double preempted_ns;  /* left out of the readings */
    double idle_ns;       /* so is this */
    double counted_share; /* of its calls, those of functions that were not timed */
    const char *filters;  /* interned; NULL if it had none */
    bool is_left_out;     /* of all means; compare() sets it */
} Profile;

Profile *profile_new(void);
void profile_make_per_second(Profile *profile, double seconds);
void profile_free(Profile *profile); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)
