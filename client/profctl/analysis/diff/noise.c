#include "client/profctl/analysis/diff/noise.h"

/* Besides the machine's speed, a run's time is assumed to vary by interrupts and page faults, and by the error in the
 * hooks' estimated cost. */
static const double JITTER_NS = 300e3, HOOKS_SHARE = 0.05;
/* The assumption weighs as much as this many runs, so that two that happen to agree do not prove a quiet machine. */
static const double ASSUMED_RUNS = 3;
/* The sides are seldom recorded in turns, so no number of runs shows the machine's drift between them.
 * Where the runs scatter more than was assumed, it drifts more too. */
static const double DRIFT_SHARE = 0.03, MOST_DRIFTS = 4;
static const double FALSE_ALARMS = 0.01, DISTURBED_DEVIATIONS = 3, RATE_DEVIATIONS = 3;
/* A side ran on a busier machine if its preempted share is higher by this much. */
static const double BUSIER_SHARE = 0.05;
/* A program that is ready to run for less than this says little of how busy the machine is. */
static const double TELLING_NS = 20e6;

static double square(double value) { return value * value; }

static double assumed_variance(const Reading *reading, Caution caution) {
    return square(caution.speed_share * reading->value) + square(reading->is_amount ? 1 : JITTER_NS) +
           square(HOOKS_SHARE * reading->hooks) + caution.sampling_weight * reading->variance;
}

static Summary summarize_without(const Reading *readings, size_t count, const Reading *left_out) {
    Summary summary = {0};
    Reading *mean = &summary.mean;
    double fewest = INFINITY, most = -INFINITY, counted_runs = 0, lowest = INFINITY, highest = -INFINITY;
    for (const Reading *reading = readings; reading < readings + count; reading++) {
        if (reading == left_out || isnan(reading->value))
            continue;
        double runs = ++summary.runs, deviation = reading->value - mean->value;
        mean->value += deviation / runs;
        summary.squares += deviation * (reading->value - mean->value);
        mean->variance += (reading->variance - mean->variance) / runs;
        mean->blocked += (reading->blocked - mean->blocked) / runs;
        mean->preempted_share += (reading->preempted_share - mean->preempted_share) / runs;
        mean->hooks += (reading->hooks - mean->hooks) / runs;
        mean->sample_weight += (reading->sample_weight - mean->sample_weight) / runs;
        mean->call_weight += (reading->call_weight - mean->call_weight) / runs;
        mean->variance_per_unit += (reading->variance_per_unit - mean->variance_per_unit) / runs;
        mean->event_variance += (reading->event_variance - mean->event_variance) / runs;
        mean->methods |= reading->methods;
        lowest = fmin(lowest, reading->value);
        highest = fmax(highest, reading->value);
        mean->is_amount |= reading->is_amount;
        if (isnan(reading->calls))
            continue;
        mean->calls += (reading->calls - mean->calls) / ++counted_runs;
        fewest = fmin(fewest, reading->calls);
        most = fmax(most, reading->calls);
    }
    if (!summary.runs)
        mean->value = NAN;
    if (counted_runs == 0)
        mean->calls = NAN;
    summary.range = fmax(0, highest - lowest);
    summary.calls_range = fmax(0, most - fewest);
    return summary;
}

static double usual_variance(const Summary *summary) {
    return assumed_variance(&summary->mean, (Caution){.speed_share = WHOLE_SPEED_SHARE, .sampling_weight = 1});
}

Disturbance noise_find_disturbance(const Reading *readings, size_t count) {
    Summary all = summarize_without(readings, count, NULL);
    if (all.runs < 3)
        return (Disturbance){-1, 0};
    const Reading *farthest = readings;
    for (const Reading *reading = readings; reading < readings + count; reading++)
        if (isnan(farthest->value) || fabs(reading->value - all.mean.value) > fabs(farthest->value - all.mean.value))
            farthest = reading;
    Summary rest = summarize_without(readings, count, farthest);
    double by = fabs(farthest->value - rest.mean.value);
    bool is_far = by > DISTURBED_DEVIATIONS * sqrt(fmax(usual_variance(&rest), rest.squares / (rest.runs - 1)));
    return is_far ? (Disturbance){(int)(farthest - readings), by} : (Disturbance){-1, 0};
}

Summary noise_summarize(const Reading *readings, size_t count, int left_out) {
    Summary summary = summarize_without(readings, count, left_out < 0 ? NULL : &readings[left_out]);
    if (left_out >= 0 && summary.runs) /* the runs that were picked for being close understate the spread */
        summary.squares += usual_variance(&summary) / 2;
    return summary;
}

double noise_preempted_share(double preempted_ns, double running_ns) {
    return preempted_ns / (preempted_ns + running_ns + TELLING_NS);
}

/* A thread may be blocked on another that is waiting for a core. */
double noise_of_blocking(double blocked_ns, double preempted_share) { return square(blocked_ns * preempted_share / 2); }

double noise_quantile(size_t comparisons) {
    double chance = FALSE_ALARMS / (double)MAX(comparisons, 1), low = 0, high = 10;
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        *(erfc(middle / G_SQRT2) / 2 > chance ? &low : &high) = middle;
    }
    return low;
}

bool noise_is_busier(const Reading *one, const Reading *other) {
    return one->preempted_share > other->preempted_share + BUSIER_SHARE;
}

/* A thread stays blocked until it has a core again, and so does any that waits for it. So on a busier machine, no rise
 * in blocked time is evidence. */
static double owed_to_load(const Reading *faster, const Reading *slower) {
    return noise_is_busier(slower, faster) ? fmax(0, slower->blocked - faster->blocked) : 0;
}

/* Few samples say little of their own spread: a short window may have none of a function that ran as much as ever. So a
 * rate varies at least as the two sides' common rate would in a window of its length. */
static Reading with_common_variance(Reading reading, const Reading *other) {
    double own = reading.sample_weight, others = other->sample_weight;
    if (own > 0 && others > 0)
        reading.variance = fmax(reading.variance, own * (reading.value * others + other->value * own) / (own + others));
    return reading;
}

double noise_of_calls(const Summary *a, const Summary *b) {
    double variance = a->mean.calls * a->mean.call_weight + b->mean.calls * b->mean.call_weight;
    return fmax(fmax(a->calls_range, b->calls_range), RATE_DEVIATIONS * sqrt(variance));
}

/* A side whose samples all missed a function has no variance to show. Had it as much as the other, it would have this.
 */
static double variance_of_mean(const Summary *side, const Summary *other) {
    bool was_missed = side->mean.value == 0 && other->mean.variance == 0;
    double sampling = was_missed ? side->mean.variance_per_unit * other->mean.value : side->mean.variance;
    return (sampling + side->mean.event_variance) / side->runs;
}

double noise_of_amounts(const Summary *a, const Summary *b, double quantile) {
    return fmax(fmax(a->range, b->range), quantile * sqrt(variance_of_mean(a, b) + variance_of_mean(b, a)));
}

double noise_of_change(const Summary *a, const Summary *b, Caution caution) {
    Reading reading_a = with_common_variance(a->mean, &b->mean), reading_b = with_common_variance(b->mean, &a->mean);
    double assumed_a = assumed_variance(&reading_a, caution), assumed_b = assumed_variance(&reading_b, caution);
    double measured_runs = a->runs + b->runs - 2, all_runs = ASSUMED_RUNS + measured_runs;
    /* Pooled, so that one side's spread also speaks for a single run on the other. */
    double scale = (ASSUMED_RUNS + a->squares / assumed_a + b->squares / assumed_b) / all_runs;
    /* Towards Student's t, as far as the spread was measured and not assumed. */
    double quantile = caution.quantile *
                      (1 + (square(caution.quantile) + 1) / (4 * all_runs) * fmin(1, measured_runs / ASSUMED_RUNS));
    double chance = quantile * sqrt(scale * (assumed_a / a->runs + assumed_b / b->runs));

    double doubt = b->mean.value > a->mean.value ? owed_to_load(&a->mean, &b->mean) : owed_to_load(&b->mean, &a->mean);
    bool methods_differ = a->mean.methods && b->mean.methods && a->mean.methods != b->mean.methods;
    return hypot(chance, DRIFT_SHARE * CLAMP(scale, 1, MOST_DRIFTS) * a->mean.value) + doubt +
           (methods_differ ? fmax(a->mean.hooks, b->mean.hooks) : 0);
}
