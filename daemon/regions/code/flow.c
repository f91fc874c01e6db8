#include "daemon/regions/code/flow.h"

#include "daemon/regions/code/code_cache.h"
#include "schema/wire/code.h"

#define MOST_RISE (INT64_C(1) << 44) /* in one collection, so that no sum of a region's claims overflows */

typedef struct {
    const Collection *collection;
    const Tree *tree;
} Reading;

static int64_t rise(uint64_t now, uint64_t before) { return MIN(meter_rise(now, before), MOST_RISE); }

static Way *way_after_moving_stack(const Block *to) {
    for (guint i = 0; i < to->in->len; i++)
        if (((Way *)to->in->pdata[i])->from->moves_stack)
            return to->in->pdata[i];
    return NULL;
}

/* NULL at a function's entry, and where the block before is not known. */
static Way *find_way(Block *from, Block *to) {
    bool is_local = from && from->function == to->function && to != to->function->entry;
    Way *way = is_local ? model_find_way(from, to) : NULL;
    if (way || (way = way_after_moving_stack(to)) || !is_local)
        return way;
    if (from->kind == WAY_SWITCH || from->kind == WAY_GOTO || !to->function->entry)
        return model_add_way(from, to, from->kind);
    return from->calls->len ? model_add_way(from, to, WAY_UNWIND) : NULL;
}

static bool read_jump(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const Collection *collection = ((const Reading *)data)->collection;
    const WireJump *jump = now;
    Block *to = code_cache_block(collection, jump->to, true);
    if (!to)
        return true;
    int64_t count = rise(jump->count, ((const WireJump *)before)->count);
    Way *way = find_way(code_cache_block(collection, jump->from, false), to);
    to->count += count;
    to->has_run = true;
    if (way)
        way->count += count;
    code_cache_mark_changed(collection->run, to->function);
    return true;
}

/* Adds some stays that ended alike. Their least and most jumps back are 0 if they are not to count. */
static void add_stays(const Collection *collection, WireAddress header, WireAddress exit, int64_t stays, int64_t jumps,
                      int64_t least, int64_t most) {
    const Block *block = code_cache_block(collection, header, false);
    Loop *loop = block ? block->loop : NULL;
    if (!loop)
        return;
    bool is_by_test = g_hash_table_contains(loop->tests, code_cache_block(collection, exit, false));
    loop->stays += stays;
    loop->stays_ended_by_test += is_by_test ? stays : 0;
    loop->jumps_back += jumps;
    if (least) {
        loop->min_trips = MIN(loop->min_trips ? loop->min_trips : INT64_MAX, least + !is_by_test);
        loop->max_trips = MAX(loop->max_trips, most + !is_by_test);
    }
    code_cache_mark_changed(collection->run, block->function);
}

static bool read_stays(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const WireStays *stays = now, *old = before;
    add_stays(((const Reading *)data)->collection, stays->header, stays->exit, rise(stays->stays, old->stays),
              rise(stays->jumps_back, old->jumps_back), meter_rise(stays->fewest_jumps, 0),
              meter_rise(stays->most_jumps, 0));
    return true;
}

static void add_open_stay(const Collection *collection, const WireOpenStay *stay, int64_t sign, bool is_over) {
    int64_t jumps = rise(stay->jumps_back, 0);
    if (jumps)
        add_stays(collection, stay->header, stay->jumps_at_exit == stay->jumps_back ? stay->exit : 0, sign,
                  sign * jumps, is_over ? jumps : 0, jumps);
}

static bool read_open_stay(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    add_open_stay(((const Reading *)data)->collection, before, -1, false);
    add_open_stay(((const Reading *)data)->collection, now, 1, false);
    return true;
}

static void close_open_stays(const Collection *collection, const Meter *meter) {
    for (uint32_t i = 0; i < meter->view.count; i++) {
        WireOpenStay stay;
        meter_copy(meter, i, &stay);
        add_open_stay(collection, &stay, 0, true);
    }
}

/* An inlined call has its host's site, and so does a call that came through code without hooks. */
static void add_unreturned(const Reading *reading, uint64_t id, int64_t count) {
    const RunFunction *callee =
        id < reading->tree->nodes->len
            ? tree_function(reading->tree, tree_node(reading->tree, (uint32_t)id)->function)->stored
            : NULL;
    BlockCall *call = callee && !callee->is_region
                          ? code_cache_call(reading->collection, tree_wire_node(reading->tree, (uint32_t)id)->key.site)
                          : NULL;
    if (!call || (call->callee && call->callee != callee->name && call->callee != callee->symbol))
        return;
    call->unreturned += count;
    code_cache_mark_changed(reading->collection->run, call->block->function);
}

static bool read_unreturned(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const WireUnreturned *record = now;
    if (record->node >= ((const Reading *)data)->tree->nodes->len)
        return false;
    add_unreturned(data, record->node, rise(record->count, ((const WireUnreturned *)before)->count));
    return true;
}

/* Nothing is counted after a function's last block. If the thread ended in that function, and the only call that ran
 * there and may end a process is in that block, it did. */
static void blame_last_call(const Reading *reading, uint32_t id) {
    CodeFunction *function = code_cache_function(
        reading->collection, tree_wire_function(reading->tree, tree_node(reading->tree, id)->function)->address);
    BlockCall *culprit = NULL;
    for (guint i = 0; function && i < function->blocks->len; i++) {
        const Block *block = function->blocks->pdata[i];
        for (guint call = 0; block->has_run && call < block->calls->len; call++) {
            BlockCall *one = &g_array_index(block->calls, BlockCall, call);
            if (!one->may_end_process)
                continue;
            if (culprit || !block->may_return)
                return;
            culprit = one;
        }
    }
    if (culprit) {
        culprit->unreturned++;
        code_cache_mark_changed(reading->collection->run, function);
    }
}

static void add_open_calls(const Reading *reading) {
    uint32_t id = tree_innermost_open_context(reading->tree);
    if (!id)
        return;
    blame_last_call(reading, id);
    for (; id; id = tree_node(reading->tree, id)->parent)
        add_unreturned(reading, id, 1);
}

void flow_collect(const Collection *collection, CollectedLane *lane) {
    Reading reading = {collection, &lane->tree};
    if (!lane->meters[METER_JUMPS].view.count)
        return;
    meter_read(&lane->meters[METER_JUMPS], read_jump, &reading);
    meter_read(&lane->meters[METER_STAYS], read_stays, &reading);
    meter_read(&lane->meters[METER_OPEN_STAYS], read_open_stay, &reading);
    meter_read(&lane->meters[METER_UNRETURNED], read_unreturned, &reading);
    if (collection->is_last) {
        close_open_stays(collection, &lane->meters[METER_OPEN_STAYS]);
        add_open_calls(&reading);
    }
}

void flow_finish(const Collection *collection) { code_cache_store(collection->run); }
