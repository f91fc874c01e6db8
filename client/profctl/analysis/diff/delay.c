#include "client/profctl/analysis/diff/delay.h"

#include "client/profctl/analysis/diff/noise.h"

/* Of the command's time: a wait that changed by less is no delay, and an end that moved by more has moved. */
static const double LEAST_SHARE = 0.02, CLEAR_SHARE = 0.1;

typedef struct {
    Summary wait;
    double all_waits, others_work, busiest_work;
} Waiting;

static Waiting waiting_of(const GArray *side, WaitKind kind) {
    g_autofree Reading *readings = g_new(Reading, side->len);
    for (guint i = 0; i < side->len; i++) {
        const CommandTimes *run = &g_array_index(side, CommandTimes, i);
        readings[i] = (Reading){.value = run->main_idle[kind],
                                .blocked = run->main_idle[kind],
                                .variance = noise_of_blocking(run->main_idle[kind], run->preempted_share),
                                .preempted_share = run->preempted_share};
    }
    Disturbance disturbance = noise_find_disturbance(readings, side->len);
    Waiting waiting = {noise_summarize(readings, side->len, disturbance.run), 0, 0, 0};
    for (guint i = 0; i < side->len; i++) {
        const CommandTimes *run = &g_array_index(side, CommandTimes, i);
        double weight = (int)i == disturbance.run ? 0 : 1.0 / waiting.wait.runs;
        for (int each = 0; each < WAIT_KINDS; each++)
            waiting.all_waits += weight * run->main_idle[each];
        waiting.others_work += weight * run->others_work;
        waiting.busiest_work += weight * run->busiest_work;
    }
    return waiting;
}

/* The waits for workers grow in proportion to their work, or with the slowest of them, and never by more than all of
 * it. Which waits those are is unknown, so each gets a part by its length. */
static double owed_to_workers(const Waiting *shorter, const Waiting *longer) {
    double more = longer->others_work - shorter->others_work;
    double in_proportion = more * shorter->all_waits / fmax(shorter->others_work, 1);
    double owed = fmax(0, fmin(more, fmax(in_proportion, longer->busiest_work - shorter->busiest_work)));
    return owed * shorter->wait.mean.value / fmax(shorter->all_waits, 1);
}

/* 0 if it is within the noise. */
static double unexplained_rise(const Waiting *shorter, const Waiting *longer) {
    double rise = longer->wait.mean.value - shorter->wait.mean.value - owed_to_workers(shorter, longer);
    Caution caution = {noise_quantile(1), FUNCTION_SPEED_SHARE, 1};
    return rise > noise_of_change(&shorter->wait, &longer->wait, caution) ? rise : 0;
}

static double typical_elapsed(const GArray *side) {
    g_autofree Reading *readings = g_new(Reading, side->len);
    for (guint i = 0; i < side->len; i++)
        readings[i] = (Reading){.value = g_array_index(side, CommandTimes, i).elapsed};
    return noise_summarize(readings, side->len, noise_find_disturbance(readings, side->len).run).mean.value;
}

Delay delay_find(const GArray *side_a, const GArray *side_b) {
    double elapsed_a = typical_elapsed(side_a), elapsed_b = typical_elapsed(side_b);
    double shorter = fmin(elapsed_a, elapsed_b), waited = 0;
    Delay delay = {.later_ns = elapsed_b - elapsed_a};
    for (int kind = 0; kind < WAIT_KINDS; kind++) {
        Waiting a = waiting_of(side_a, kind), b = waiting_of(side_b, kind);
        double change = b.wait.mean.value > a.wait.mean.value ? unexplained_rise(&a, &b) : -unexplained_rise(&b, &a);
        if (fabs(change) >= LEAST_SHARE * shorter) {
            delay.kinds |= 1u << kind;
            waited += change;
        }
    }
    /* A server that is recorded for a fixed time waits more when it works less, and ends no later. */
    bool has_moved =
        waited * delay.later_ns > 0 && fabs(delay.later_ns) >= fmin(fabs(waited) / 2, CLEAR_SHARE * shorter);
    return has_moved ? delay : (Delay){0};
}
