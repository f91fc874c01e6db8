#include "client/shim/probes/lane.h"

#include "client/shim/probes/budget.h"
#include "client/shim/probes/timed/tree.h"

enum { FIRST_FRAMES = 32, FIRST_TENDING_NS = 200000 };

THREAD_LOCAL void (*thread_listener)(bool is_pause);

static void *add_block(Lane *lane, WireBlock *block) {
    *block = lane->measures_hooks ? 0 : region_add_block(lane->region);
    return lane->measures_hooks ? arena_allocate(&lane->arena, WIRE_BLOCK_SIZE) : region_block(lane->region, *block);
}

void *lane_reserve_record(Lane *lane, Table *table, size_t record_size) {
    if (table_needs_block(table, record_size)) {
        WireBlock number;
        WireTableBlock *block = add_block(lane, &number);
        if (!block)
            return NULL;
        table_add_block(table, number, block);
    }
    return table_next_record(table, record_size);
}

bool lane_grow_stack(Lane *lane, size_t spare_frames) {
    size_t depth = (size_t)(lane->top - lane->frames), count = 2 * (depth + spare_frames);
    Frame *frames = arena_allocate(&lane->arena, count * sizeof *frames);
    if (!frames)
        return false;
    for (size_t i = 0; lane->frames && lane->frames + i <= lane->last_frame && lane->frames[i].node; i++) {
        if (i <= depth)
            frames[i] = lane->frames[i];
        lane->frames[i].sp = MOVED_SP;
        lane->frames[i].moved_to = &frames[i < depth ? i : depth];
    }
    lane->frames = frames;
    lane->top = frames + depth;
    lane->last_frame = frames + count - 1;
    return true;
}

static void publish(Lane *lane) {
    Region *region = lane->region;
    WireBlock newest = PEEK(region->header->newest_lane);
    /* Pairs with the acquire of newest_lane in profd's region_find_lanes(). */
    do
        lane->wire->previous_lane = newest;
    while (!atomic_compare_exchange_weak(&region->header->newest_lane, &newest, lane->block));
    lane->previous_in_region = region->newest_lane;
    while (!atomic_compare_exchange_weak(&region->newest_lane, &lane->previous_in_region, lane)) {
    }
    region->lane_count++;
}

static bool furnish(Lane *lane) {
    lane->wire = add_block(lane, &lane->block);
    if (!lane->wire)
        return false;
    lane->wire->visit = lane->visit = lane->region->visit;
    lane->tree.nodes.wire = &lane->wire->nodes;
    lane->tree.functions.wire = &lane->wire->functions;
    lane->counters.table.wire = &lane->wire->counts;
    lane->latency_rows.wire = &lane->wire->latency_rows;
    lane->waits.table.wire = &lane->wire->waits;
    lane->unreturned.wire = &lane->wire->unreturned;
    if (!lane_grow_stack(lane, FIRST_FRAMES) || !tree_plant(lane))
        return false;
    lane->top->node = lane->tree.root;
    lane->anchor = lane->tree.root->wire;
    lane->last_ticks = lane_now(lane);
    lane->next_tending_ticks =
        lane->measures_hooks ? UINT64_MAX : lane->last_ticks + lane_ticks_in(lane, FIRST_TENDING_NS);
    budget_start(lane);
    lane->random = hash_word(lane->last_ticks);
    return true;
}

Lane *lane_create(Region *region, bool measures_hooks) {
    Arena arena = {0};
    Lane *lane = region->lane_count < WIRE_MAX_LANES ? arena_allocate(&arena, sizeof *lane) : NULL;
    if (!lane)
        return NULL;
    lane->arena = arena;
    lane->region = region;
    static const WireHeader never_paused;
    lane->header = measures_hooks ? &never_paused : region->header;
    lane->counts_only = (region->identity.modes & WIRE_MODE_COUNT_ONLY) || confinement_forbids_clock;
    lane->keeps_all = !measures_hooks && (region->identity.modes & WIRE_MODE_KEEP_ALL);
    lane->clock = lane->counts_only ? WIRE_CLOCK_MONOTONIC_RAW : region->identity.clock;
    lane->measures_hooks = measures_hooks;
    lane->nested.gate = GATE_CATCH_UP;
    if (!furnish(lane)) {
        arena_free(lane->arena);
        return NULL;
    }
    if (!measures_hooks)
        publish(lane);
    return lane;
}

Setup lane_setup_begin(Lane *lane) {
    uint64_t start_ticks = lane_now(lane);
    return (Setup){.start_ticks = start_ticks, .quiet = quiet_begin()};
}

void lane_setup_end(Lane *lane, Setup setup) {
    /* A timed call may have begun or ended within the section; only the time since is the anchor's. */
    uint64_t since = setup.start_ticks > lane->last_ticks ? setup.start_ticks : lane->last_ticks;
    if (quiet_depth == 1)
        RAISE(lane->anchor->setup_ticks, lane_now(lane) - since);
    quiet_end(setup.quiet);
}

Call lane_place_call(Lane *lane, const Hook *hook) {
    const FrameRule *cached = frame_rule_cached(lane->rules, hook->key.hook);
    uintptr_t slot = hook->is_patch ? hook->sp + sizeof slot
                                    : frame_rule_slot(cached, hook->sp, hook->frame_pointer, hook->key.site);
    Host host = {.code_start = cached->code_start, .code_size = cached->code_size, .returns_to = *(uintptr_t *)slot};
    if (hook->is_patch) /* also without unwind tables */
        host.code_start = hook->key.hook - wire_patch_hook(0);
    return (Call){.key = hook->key, .host = host, .sp = hook->sp, .slot = slot};
}
