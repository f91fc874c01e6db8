/* Each function's histogram of durations. */
#pragma once

#include "client/shim/lane.h"

typedef struct LatencyRow {
    struct LatencyRow *next;
    WireLatencyRow *wire;
    uint32_t number;
} LatencyRow;

LatencyRow *latency_add_row(Lane *lane, Function *function, uint32_t number); /* NULL if memory is refused */

static inline void latency_count(Lane *lane, Function *function, uint32_t bucket, uint64_t calls) {
    uint32_t number = bucket / WIRE_BUCKETS_PER_ROW;
    LatencyRow *row = function->latency_rows[number % LATENCY_CHAINS];
    while (row && unlikely(row->number != number))
        row = row->next;
    if (likely(row) || (row = latency_add_row(lane, function, number)))
        RAISE(row->wire->calls[bucket % WIRE_BUCKETS_PER_ROW], calls);
}
