#include "client/shim/probes/detail/ring.h"

enum { REGION_RING_BLOCKS = 16384 /* so that events never take the room that counts need */ };

static uint64_t drained_blocks(const Lane *lane) {
    /* Pairs with the release of ring_tail in profd's region_drain(): it has copied a block before we reuse it. */
    return atomic_load_explicit(&lane->wire->ring_tail, memory_order_acquire) / WIRE_EVENTS_PER_BLOCK;
}

static bool can_reuse_block(const Lane *lane) {
    return lane->ring.blocks_reused < drained_blocks(lane) && lane->ring.blocks_reused < lane->ring.blocks_added;
}

static bool can_add_block(const Lane *lane) {
    return lane->ring.blocks_added - lane->ring.blocks_reused < WIRE_RING_BLOCKS &&
           PEEK(lane->region->ring_blocks) < REGION_RING_BLOCKS;
}

static bool start_block(Lane *lane) {
    bool reuse = can_reuse_block(lane);
    if (!reuse && !can_add_block(lane))
        return false;
    Setup setup = lane_setup_begin(lane);
    WireBlock *blocks = lane->wire->ring_blocks;
    WireBlock block = reuse ? blocks[lane->ring.blocks_reused++ % WIRE_RING_BLOCKS] : region_add_block(lane->region);
    lane->region->ring_blocks += !reuse;
    WireEvent *events = region_block(lane->region, block);
    if (events) {
        lane->ring.block = events;
        blocks[lane->ring.blocks_added++ % WIRE_RING_BLOCKS] = block;
    }
    lane_setup_end(lane, setup);
    return events;
}

bool ring_publish(Lane *lane, const WireEvent *event) {
    uint64_t head = lane->ring.head;
    if (head / WIRE_EVENTS_PER_BLOCK >= lane->ring.blocks_added && !start_block(lane))
        return false;
    lane->ring.block[head % WIRE_EVENTS_PER_BLOCK] = *event;
    signal_fence();
    lane->ring.head = head + 1;
    /* Pairs with the acquire of ring_head in profd's region_drain(): it sees the whole event or none of it. */
    atomic_store_explicit(&lane->wire->ring_head, head + 1, memory_order_release);
    return true;
}
