/* Noise: sums up the readings of a side's runs, and says how far two sides may lie apart by chance. */
#pragma once

#include "client/profctl/analysis/diff/profile.h"

typedef struct {
    Reading mean;   /* its value is NAN if no run knows it */
    unsigned runs;  /* that the mean is of: not those that do not know, nor a disturbed one */
    double squares; /* of their deviations from the mean */
    double range, calls_range;
} Summary;

typedef struct {
    int run;   /* its index, or -1 if there is none */
    double by; /* how far it lies from the others' mean */
} Disturbance;

/* Of three runs or more, the one that lies far from the rest. */
Disturbance noise_find_disturbance(const Reading *readings, size_t count);
Summary noise_summarize(const Reading *readings, size_t count, int left_out); /* an index, or -1 */

/* A run's `preempted_share`, and the variance that it gives to a blocked time. */
double noise_preempted_share(double preempted_ns, double running_ns);
double noise_of_blocking(double blocked_ns, double preempted_share);

/* In standard deviations: a change that chance reaches in any of so many comparisons once in a hundred times. */
double noise_quantile(size_t comparisons);

typedef struct {
    double quantile;
    double speed_share;     /* a run's standard deviation as a share of its time, until several runs show it */
    double sampling_weight; /* how many times the variance from sampling counts */
} Caution;

/* A machine's speed changes for all functions at once, so one function against the rest is the steadier. */
#define WHOLE_SPEED_SHARE 0.06
#define FUNCTION_SPEED_SHARE 0.035

/* Whether the one was taken on a clearly busier machine. */
bool noise_is_busier(const Reading *one, const Reading *other);

/* The largest change of time from a to b, in the direction that it took, that is not evidence of anything. */
double noise_of_change(const Summary *a, const Summary *b, Caution caution);
/* The same for calls: how far they differ within a side, or for a rate, how far chance moves it. */
double noise_of_calls(const Summary *a, const Summary *b);
/* And for a named metric, which no machine's speed changes: how far it differs within a side, or how far its estimates
 * may be out. */
double noise_of_amounts(const Summary *a, const Summary *b, double quantile);
