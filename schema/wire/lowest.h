/* How both sides choose calls: the lowest WIRE_KEPT_CALLS numbers seen so far. They are stored inverted, so that zeroes
 * are an empty set. */
#pragma once

#include "schema/wire/event.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    uint32_t bar; /* the least of `inverted` */
    uint32_t inverted[WIRE_KEPT_CALLS];
} Lowest;

static inline bool lowest_would_admit(const Lowest *lowest, uint32_t number) {
    return ~number > lowest->bar || number == 0;
}

static inline bool lowest_admit(Lowest *lowest, uint32_t number) {
    if (!lowest_would_admit(lowest, number))
        return false;
    uint32_t *evicted = lowest->inverted;
    for (size_t i = 1; i < WIRE_KEPT_CALLS; i++)
        if (lowest->inverted[i] < *evicted)
            evicted = &lowest->inverted[i];
    *evicted = ~number;
    uint32_t bar = UINT32_MAX;
    for (size_t i = 0; i < WIRE_KEPT_CALLS; i++)
        bar = lowest->inverted[i] < bar ? lowest->inverted[i] : bar;
    lowest->bar = bar;
    return true;
}

/* The longer, the lower. */
static inline uint32_t slow_rank_of(uint64_t ticks) {
    uint64_t coarse = (ticks >> 4) + 1;
    return coarse < UINT32_MAX ? UINT32_MAX - (uint32_t)coarse : 0;
}

/* The shim then starts a set again, so that the slowest of one minute do not keep out those of the next. */
#define RANKS_LAST_NS UINT64_C(20000000000)
