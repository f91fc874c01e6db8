/* The part of a collection that reads histograms, waits and named values. */
#include "daemon/regions/collect.h"

#include "daemon/regions/lock_uses.h"
#include "schema/model/latency.h"
#include "schema/model/rules.h"

#include <math.h>

typedef struct {
    const Collection *collection;
    CollectedLane *lane;
} Reading;

static int64_t bucket_start_ns(const Collection *collection, uint32_t bucket) {
    double ticks = bucket < WIRE_BUCKETS ? (double)wire_bucket_start(bucket) : 0x1p64;
    return llround(CLAMP(ticks * collection->ns_per_tick - collection->empty_call_ns, 0, 1e18));
}

void collect_count_latency(const Collection *collection, RunFunction *function, uint32_t bucket, int64_t calls) {
    latency_add(collection->run, function,
                (Bucket){.number = bucket + (collection->clock - 1) * WIRE_BUCKETS,
                         .low_ns = bucket_start_ns(collection, bucket),
                         .high_ns = bucket_start_ns(collection, bucket + 1),
                         .calls = calls});
}

static bool read_latency_row(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const Reading *reading = data;
    const WireLatencyRow *row = now, *old = before;
    const Tree *tree = &reading->lane->tree;
    const TreeFunction *function = row->function < tree->functions->len ? tree_function(tree, row->function) : NULL;
    if (!function || !function->stored || row->first_bucket > WIRE_UNKEPT_BUCKET)
        return false;
    Run *run = reading->collection->run;
    for (uint32_t i = 0; i < WIRE_BUCKETS_PER_ROW && function->is_shown; i++) {
        int64_t calls = meter_rise(row->calls[i], old->calls[i]);
        if (calls && row->first_bucket + i < WIRE_BUCKETS)
            collect_count_latency(reading->collection, function->stored, row->first_bucket + i, calls);
        else if (calls && rules_advice(run, function->stored) == WIRE_KEEP_ALL)
            run_drop_calls(run, calls);
    }
    return true;
}

/* False if the node is not known yet. A node of no lane has no stack. */
static bool find_stack(const Collection *collection, WireNodeId id, RunStack **stack) {
    const CollectedLane *lane = g_hash_table_lookup(collection->lanes, GUINT_TO_POINTER(id.lane));
    bool is_known = lane && id.node < lane->tree.nodes->len;
    *stack = is_known ? tree_node(&lane->tree, id.node)->stack : NULL;
    return is_known || !id.lane;
}

static RunWait *resolve_wait(const Collection *collection, const CollectedLane *lane, const WireWaitKey *key) {
    RunWait wait = {.state = key->state, .holder_state = MIN(key->holder_state, WIRE_UNSEEN)};
    if (key->state == WIRE_RUNNING || key->state >= WIRE_CALL_STATES || key->lock_kind > WIRE_CONDITION ||
        !find_stack(collection, (WireNodeId){lane->tree.lane->block, key->node}, &wait.stack) ||
        !find_stack(collection, key->holder, &wait.holder))
        return NULL;
    if (key->lock_kind != WIRE_NO_LOCK && !(wait.lock = lock_uses_row(collection, key)))
        return NULL;
    return measures_wait(collection->run, wait);
}

RunWait *collect_wait(const Collection *collection, CollectedLane *lane, uint32_t id) {
    const Meter *meter = &lane->meters[METER_WAITS];
    if (id >= meter->view.count)
        return NULL;
    if (id >= lane->waits->len)
        g_ptr_array_set_size(lane->waits, (gint)meter->view.count);
    if (!lane->waits->pdata[id]) {
        WireWait record;
        meter_copy(meter, id, &record);
        lane->waits->pdata[id] = resolve_wait(collection, lane, &record.key);
    }
    return lane->waits->pdata[id];
}

static bool read_wait(uint32_t index, const void *now, const void *before, void *data) {
    const Reading *reading = data;
    const Collection *collection = reading->collection;
    const WireWait *record = now, *old = before;
    RunWait *wait = collect_wait(collection, reading->lane, index);
    if (!wait)
        return false;
    int64_t ns = (int64_t)collection_ns(collection, (uint64_t)meter_rise(record->ticks, old->ticks));
    /* For a visit, the longest may have been before it. */
    bool has_longest = record->max_ticks > old->max_ticks;
    measures_add_to_wait(collection->run, wait, meter_rise(record->waits, old->waits), ns,
                         has_longest ? (int64_t)collection_ns(collection, record->max_ticks) : 0);
    bool is_preempted = wait->state == WIRE_PREEMPTED;
    collect_tell_measured(collection, reading->lane,
                          (MeasuredStack){.stack = wait->stack,
                                          .blocked_ns = is_preempted ? 0 : ns,
                                          .preempted_ns = is_preempted ? ns : 0});
    return true;
}

static bool read_value(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const Collection *collection = ((const Reading *)data)->collection;
    const WireValue *value = now, *old = before;
    int64_t count = meter_rise(value->count, old->count);
    WireName name;
    if (!count || !region_read_name(collection->region, value->name, &name))
        return false;
    measures_add_to_value(collection->run, (RunValue){.name = name.text,
                                                      .count = count,
                                                      .sum = value->sum - old->sum,
                                                      .min = value->min,
                                                      .max = value->max,
                                                      .last = value->last,
                                                      .last_ns = collection_moment_ns(collection, value->last_ticks)});
    return true;
}

void collect_measures(const Collection *collection, CollectedLane *lane) {
    Reading reading = {collection, lane};
    meter_read(&lane->meters[METER_WAITS], read_wait, &reading);
    meter_read(&lane->meters[METER_VALUES], read_value, &reading);
    if (collection->takes_details)
        meter_read(&lane->meters[METER_LATENCY], read_latency_row, &reading);
}
