/* Divides a whole number in proportion to weights, one part at a time, so that the parts add up to it exactly. */
#pragma once

#include "daemon/sampling/batch.h"

typedef struct {
    int64_t left, weight_left;
} Divider;

static inline int64_t divider_take(Divider *divider, int64_t weight) {
    int64_t part = divider->weight_left > 0 ? (int64_t)((__int128)divider->left * weight / divider->weight_left) : 0;
    divider->left -= part;
    divider->weight_left -= weight;
    return part;
}

/* A thread is preempted wherever it runs, so those two times are divided alike. */
typedef struct {
    Divider running, preempted;
} RunningDivider;

static inline RunningDivider running_divider(StateTimes times, int64_t all_weights) {
    return (RunningDivider){{times.running_ns, all_weights}, {times.preempted_ns, all_weights}};
}

static inline StateTimes running_divider_take(RunningDivider *divider, int64_t weight) {
    return (StateTimes){.running_ns = divider_take(&divider->running, weight),
                        .preempted_ns = divider_take(&divider->preempted, weight)};
}
