#include "client/shim/blocks/cursor.h"

#include "client/shim/blocks/stays.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/threads.h"

/* Stack pointers are 16 bytes apart, so the first tells apart all that lie within 16 MiB. Only what is used is touched.
 */
enum { LAST_BLOCKS = 1 << 20, FEWEST_LAST_BLOCKS = 1 << 12 };

static uintptr_t any_block;

#define NEW_CURSOR \
    { .last_blocks = &any_block, .jumps = &no_links, .choices = &no_links, .values = &no_links }

THREAD_LOCAL Cursor block_cursor = NEW_CURSOR;

static void reset_while_loading(void) {
    if (!block_cursor.jumps)
        block_cursor = (Cursor)NEW_CURSOR;
}

WHILE_LOADING(cursor, reset_while_loading)

/* Sends the thread's next callback down its slow path. */
static void cursor_suspend(bool is_pause) {
    block_cursor.jumps = block_cursor.choices = block_cursor.values = &no_links;
    if (block_cursor.coverage)
        block_cursor.coverage->was_paused |= is_pause;
}

static Coverage *create(void) {
    Arena arena = {0};
    Coverage *coverage = arena_allocate(&arena, sizeof *coverage);
    if (!coverage)
        return NULL;
    uint32_t count = LAST_BLOCKS;
    while (count >= FEWEST_LAST_BLOCKS && !(coverage->last_blocks = memory_map(count * sizeof(uintptr_t))))
        count /= 16;
    if (!coverage->last_blocks) {
        arena_free(arena);
        return NULL;
    }
    coverage->last_mask = count - 1;
    coverage->arena = arena;
    coverage->unloads_seen = process_unloads;
    coverage->choices = coverage->values = (LinkTable){.current = (Links *)&no_links};
    coverage->jumps = (LinkTable){.current = (Links *)&no_links, .has_jumps = true};
    coverage->blocks = (LinkTable){.current = (Links *)&no_links, .outlives_fork = true};
    return coverage;
}

static void start_epoch(Coverage *coverage) {
    coverage->epoch++;
    links_clear(&coverage->jumps);
    links_clear(&coverage->choices);
    links_clear(&coverage->values);
}

static void catch_up(Coverage *coverage, Lane *lane) {
    if (coverage->lane != lane || coverage->region != lane->region) {
        stays_disown(coverage);
        start_epoch(coverage);
        coverage->lane = lane;
        coverage->region = lane->region;
        coverage->is_tracing = lane->region->identity.modes & WIRE_MODE_TRACE_BLOCKS;
        lane->blocks->coverage = coverage;
        lane->counts_blocks = true;
    }
    if (coverage->was_paused)
        stays_interrupt(coverage);
    coverage->was_paused = false;
    for (; coverage->unloads_seen != process_unloads; coverage->unloads_seen++) {
        Span gone = process_unloaded_span(coverage->unloads_seen);
        links_forget(&coverage->blocks, gone.start, gone.end);
        links_forget(&coverage->jumps, gone.start, gone.end);
        links_forget(&coverage->choices, gone.start, gone.end);
        links_forget(&coverage->values, gone.start, gone.end);
    }
}

static Coverage *adopt(Lane *lane) {
    Coverage *coverage = lane->blocks->coverage ? lane->blocks->coverage : create();
    if (!coverage)
        return NULL;
    stays_close_all(coverage); /* of the lane's last thread */
    POKE(lane->wire->trace_steps, 0);
    coverage->busy_sp = 0;
    block_cursor.last_blocks = coverage->last_blocks;
    block_cursor.last_mask = coverage->last_mask;
    thread_listener = cursor_suspend;
    return block_cursor.coverage = coverage;
}

static Lane *ready_lane(const Hook *hook) {
    uintptr_t gate = thread_door.gate;
    if (gate == GATE_PAUSED && process_page.region && wire_is_paused(&process_orders_page.header))
        return NULL;
    if (gate % 2 && gate != process_page.generation) {
        Admission admission = threads_admit(hook, false);
        if (!admission.door)
            return NULL;
        door_leave(admission.door, admission.generation);
    }
    Lane *lane = thread_door.lane;
    return lane->region && lane->region == process_page.region && !lane->is_frozen ? lane : NULL;
}

Coverage *cursor_enter(const Hook *hook, Quiet *quiet) {
    Lane *lane = quiet_depth || process_page.is_refused ? NULL : ready_lane(hook);
    if (!lane)
        return NULL;
    *quiet = quiet_begin();
    Coverage *coverage = block_cursor.coverage;
    /* After a fork in a signal handler, the callback that it interrupted may yet go on with the old one. */
    if (!block_tables_of(lane))
        coverage = NULL;
    else if (!coverage || (coverage->lane != lane && coverage->busy_sp))
        coverage = adopt(lane);
    cursor_suspend(false); /* the shim may call functions that the program has replaced, and those do not count */
    if (coverage)
        catch_up(coverage, lane);
    else
        quiet_end(*quiet);
    return coverage;
}

void cursor_leave(Quiet quiet) {
    const Coverage *coverage = block_cursor.coverage;
    block_cursor.jumps = coverage->jumps.current;
    block_cursor.choices = coverage->choices.current;
    block_cursor.values = coverage->values.current;
    quiet_end(quiet);
}
