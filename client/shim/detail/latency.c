#include "client/shim/detail/latency.h"

enum { MOST_ROWS = 1 << 22 /* in a region, so that histograms never take the room that counts need */ };

LatencyRow *latency_add_row(Lane *lane, Function *function, uint32_t number) {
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
        LatencyRow **chain = &function->latency_rows[number % LATENCY_CHAINS];
        *row = (LatencyRow){.next = *chain, .wire = wire, .number = number};
        *chain = row;
    }
    lane_setup_end(lane, setup);
    return wire ? row : NULL;
}
