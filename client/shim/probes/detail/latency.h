/* Each function's histogram of durations. */
#pragma once

#include "client/shim/probes/lane.h"

/* A function keeps its latest rows at hand, each as the row's address with its number plus one in the unused bits. */
enum { LATENCY_NUMBER_SHIFT = 56 };

uintptr_t latency_fetch_row(Lane *lane, Function *function, uint32_t number); /* 0 if memory is refused */

uint64_t latency_read(const Function *function, uint32_t bucket);

static inline _Atomic uint64_t *latency_counter(uintptr_t row, uint32_t bucket) {
    return &((WireLatencyRow *)(row & ((UINT64_C(1) << LATENCY_NUMBER_SHIFT) - 1)))
                ->calls[bucket % WIRE_BUCKETS_PER_ROW];
}

static inline void latency_count(Lane *lane, Function *function, uint32_t bucket, uint64_t calls) {
    uint32_t number = bucket / WIRE_BUCKETS_PER_ROW;
    uintptr_t row = function->rows_at_hand[number % LATENCY_ROWS_AT_HAND];
    if (likely(row >> LATENCY_NUMBER_SHIFT == number + 1) || (row = latency_fetch_row(lane, function, number)))
        RAISE(*latency_counter(row, bucket), calls);
}
