#include "client/shim/ring.h"

#include "client/shim/calls.h"

enum { REGION_RING_BLOCKS = 16384 /* so that events never take the room that counts need */, DURATION_SHIFT = 4 };

static uint64_t drained_blocks(const Lane *lane) {
    /* Pairs with the release of ring_tail in profd's region_drain(): it has copied a block before we reuse it. */
    return atomic_load_explicit(&lane->wire->ring_tail, memory_order_acquire) / WIRE_EVENTS_PER_BLOCK;
}

static bool can_reuse_block(const Lane *lane) {
    return lane->ring_blocks_reused < drained_blocks(lane) && lane->ring_blocks_reused < lane->ring_blocks_added;
}

static bool can_add_block(const Lane *lane) {
    return lane->ring_blocks_added - lane->ring_blocks_reused < WIRE_RING_BLOCKS &&
           PEEK(lane->region->ring_blocks) < REGION_RING_BLOCKS;
}

static bool start_block(Lane *lane) {
    bool reuse = can_reuse_block(lane);
    if (!reuse && !can_add_block(lane))
        return false;
    Setup setup = lane_setup_begin(lane);
    WireBlock *blocks = lane->wire->ring_blocks;
    WireBlock block = reuse ? blocks[lane->ring_blocks_reused++ % WIRE_RING_BLOCKS] : region_add_block(lane->region);
    lane->region->ring_blocks += !reuse;
    WireEvent *events = region_block(lane->region, block);
    if (events) {
        lane->ring_block = events;
        blocks[lane->ring_blocks_added++ % WIRE_RING_BLOCKS] = block;
    }
    lane_setup_end(lane, setup);
    return events;
}

bool ring_publish(Lane *lane, const WireEvent *event) {
    uint64_t head = lane->ring_head;
    if (head / WIRE_EVENTS_PER_BLOCK >= lane->ring_blocks_added && !start_block(lane)) {
        RAISE(lane->wire->ring_dropped, 1);
        return false;
    }
    lane->ring_block[head % WIRE_EVENTS_PER_BLOCK] = *event;
    signal_fence();
    lane->ring_head = head + 1;
    /* Pairs with the acquire of ring_head in profd's region_drain(): it sees the whole event or none of it. */
    atomic_store_explicit(&lane->wire->ring_head, head + 1, memory_order_release);
    return true;
}

static bool would_admit(const Lowest *lowest, uint32_t number) { return ~number > lowest->bar || number == 0; }

static void admit(Lowest *lowest, uint32_t number) {
    if (!would_admit(lowest, number))
        return;
    uint32_t *evicted = lowest->inverted;
    for (size_t i = 1; i < WIRE_KEPT_CALLS; i++)
        if (lowest->inverted[i] < *evicted)
            evicted = &lowest->inverted[i];
    *evicted = ~number;
    uint32_t bar = UINT32_MAX;
    for (size_t i = 0; i < WIRE_KEPT_CALLS; i++)
        bar = lowest->inverted[i] < bar ? lowest->inverted[i] : bar;
    lowest->bar = bar;
}

void ring_offer_call(Lane *lane, const Node *node, uint64_t start_ticks, uint64_t duration_ticks) {
    Function *function = node->function;
    uint64_t coarse = (duration_ticks >> DURATION_SHIFT) + 1;
    uint32_t quickness = coarse < UINT32_MAX ? UINT32_MAX - (uint32_t)coarse : 0;
    /* The few timed calls of a counted node stand for those of its calls that drew the lowest lots. */
    uint32_t lot = lane_random(lane) / (node->is_counted ? COUNTED_CALLS_PER_TIMED : 1);
    if (likely(!would_admit(&function->quickness, quickness) && !would_admit(&function->lots, lot)))
        return;
    WireEvent event = {.kind = WIRE_EVENT_CALL,
                       .node = node->id,
                       .tid = lane->tid,
                       .lot = lot,
                       .start_ticks = start_ticks,
                       .duration_ticks = duration_ticks};
    if (!lane->is_rehearsal)
        ring_publish(lane, &event);
    admit(&function->quickness, quickness);
    admit(&function->lots, lot);
}
