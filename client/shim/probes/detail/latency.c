#include "client/shim/probes/detail/latency.h"

enum { MOST_ROWS = 1 << 22 /* in a region, so that histograms never take the room that counts need */ };

typedef struct LatencyRow {
    struct LatencyRow *next;
    uintptr_t numbered;
} LatencyRow;

static LatencyRow *add_row(Lane *lane, Function *function, uint32_t number) {
    if (PEEK(lane->region->latency_rows) >= MOST_ROWS)
        return NULL;
    Setup setup = lane_setup_begin(lane);
    LatencyRow *row = arena_allocate_small(&lane->arena, sizeof *row);
    WireLatencyRow *wire = row ? lane_reserve_record(lane, &lane->latency_rows, sizeof *wire) : NULL;
    if (wire) {
        wire->function = function->id;
        wire->first_bucket = number * WIRE_BUCKETS_PER_ROW;
        table_publish(&lane->latency_rows);
        lane->region->latency_rows++;
        *row = (LatencyRow){function->latency_rows, (uintptr_t)wire | (uintptr_t)(number + 1) << LATENCY_NUMBER_SHIFT};
        function->latency_rows = row;
    }
    lane_setup_end(lane, setup);
    return wire ? row : NULL;
}

static const LatencyRow *find_row(const Function *function, uint32_t number) {
    const LatencyRow *row = function->latency_rows;
    while (row && row->numbered >> LATENCY_NUMBER_SHIFT != number + 1)
        row = row->next;
    return row;
}

uint64_t latency_read(const Function *function, uint32_t bucket) {
    const LatencyRow *row = find_row(function, bucket / WIRE_BUCKETS_PER_ROW);
    return row ? PEEK(*latency_counter(row->numbered, bucket)) : 0;
}

uintptr_t latency_fetch_row(Lane *lane, Function *function, uint32_t number) {
    const LatencyRow *row = find_row(function, number);
    if (!row && !(row = add_row(lane, function, number)))
        return 0;
    return function->rows_at_hand[number % LATENCY_ROWS_AT_HAND] = row->numbered;
}
