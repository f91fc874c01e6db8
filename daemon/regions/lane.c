#include "daemon/regions/lane.h"

#include "schema/wire/adjoint.h"
#include "schema/wire/code.h"

enum { MARKS_PART = -1 };

CollectedLane *lane_new(RegionLane *shared) {
    CollectedLane *lane = g_new0(CollectedLane, 1);
    tree_init(&lane->tree, shared);
    lane->changed_parts = g_hash_table_new(NULL, NULL);
    meter_init(&lane->meters[METER_LATENCY], &shared->wire->latency_rows, sizeof(WireLatencyRow));
    meter_init(&lane->meters[METER_WAITS], &shared->wire->waits, sizeof(WireWait));
    meter_init(&lane->meters[METER_VALUES], &shared->wire->values, sizeof(WireValue));
    meter_init(&lane->meters[METER_JUMPS], &shared->wire->jumps, sizeof(WireJump));
    meter_init(&lane->meters[METER_STAYS], &shared->wire->stays, sizeof(WireStays));
    meter_init(&lane->meters[METER_OPEN_STAYS], &shared->wire->open_stays, sizeof(WireOpenStay));
    meter_init(&lane->meters[METER_UNRETURNED], &shared->wire->unreturned, sizeof(WireUnreturned));
    meter_init(&lane->meters[METER_CHOICES], &shared->wire->choices, sizeof(WireChoice));
    meter_init(&lane->meters[METER_COMMON_VALUES], &shared->wire->common_values, sizeof(WireCommonValues));
    meter_init(&lane->meters[METER_CHECKPOINTS], &shared->wire->checkpoints, sizeof(WireCheckpoint));
    meter_init(&lane->meters[METER_COUNTS], &shared->wire->counts, sizeof(WireCount));
    meter_init(&lane->lock_uses, &shared->wire->lock_uses, sizeof(WireLockUse));
    counts_init(&lane->counts);
    lane->waits = g_ptr_array_new();
    lane->attachments = g_array_new(FALSE, FALSE, sizeof(WireEvent));
    return lane;
}

void lane_free(CollectedLane *lane) {
    counts_clear(&lane->counts);
    tree_clear(&lane->tree);
    g_hash_table_unref(lane->changed_parts);
    for (int i = 0; i < METERS; i++)
        meter_clear(&lane->meters[i]);
    meter_clear(&lane->lock_uses);
    g_ptr_array_unref(lane->waits);
    g_array_unref(lane->attachments);
    g_free(lane);
}

/* In this order, each node comes with the counted calls that lead to it, and both with their functions. */
void lane_extend(CollectedLane *lane, Region *region, Names *names, Run *run, uint32_t *records_left) {
    for (int i = 0; i < METER_COUNTS; i++)
        meter_extend(&lane->meters[i], region, records_left);
    meter_extend(&lane->lock_uses, region, records_left);
    tree_find_nodes(&lane->tree, region, *records_left);
    meter_extend(&lane->meters[METER_COUNTS], region, records_left);
    tree_find_functions(&lane->tree, region, run, *records_left);
    counts_extend(&lane->counts, &lane->meters[METER_COUNTS], &lane->tree, names, run);
    tree_resolve_nodes(&lane->tree, region, names, run, records_left);
}

static size_t part_size(const CollectedLane *lane, guint part) {
    return MIN(CHECKPOINT_NODES, lane->tree.counters->len - part * CHECKPOINT_NODES) * sizeof(Counters);
}

static Counters *part_counters(const CollectedLane *lane, guint part) {
    return &g_array_index(lane->tree.counters, Counters, (size_t)part * CHECKPOINT_NODES);
}

static MeterPlace place_of(const CollectedLane *lane, const StoredProcess *process, int meter) {
    return (MeterPlace){process, lane->tree.lane->block, (int64_t)(meter + 1) << 32};
}

void lane_read_checkpoint(CollectedLane *lane, Database *database, const StoredProcess *process) {
    WireBlock block = lane->tree.lane->block;
    processes_read_checkpoint(database, process, block, MARKS_PART, &lane->marks, sizeof lane->marks);
    for (guint part = 0; part * CHECKPOINT_NODES < lane->tree.counters->len; part++)
        processes_read_checkpoint(database, process, block, part, part_counters(lane, part), part_size(lane, part));
    for (int i = 0; i < METERS; i++)
        meter_read_checkpoint(&lane->meters[i], database, place_of(lane, process, i));
}

void lane_write_checkpoint(const CollectedLane *lane, Writer *writer, const StoredProcess *process) {
    WireBlock block = lane->tree.lane->block;
    if (lane->marks_have_changed)
        processes_write_checkpoint(writer, process, block, MARKS_PART, &lane->marks, sizeof lane->marks);
    GHashTableIter parts;
    g_hash_table_iter_init(&parts, lane->changed_parts);
    for (void *key; g_hash_table_iter_next(&parts, &key, NULL);) {
        guint part = GPOINTER_TO_UINT(key);
        processes_write_checkpoint(writer, process, block, part, part_counters(lane, part), part_size(lane, part));
    }
    for (int i = 0; i < METERS; i++)
        meter_write_checkpoint(&lane->meters[i], writer, place_of(lane, process, i));
}

void lane_mark_stored(CollectedLane *lane) {
    g_hash_table_remove_all(lane->changed_parts);
    lane->marks_have_changed = false;
    for (int i = 0; i < METERS; i++)
        meter_mark_stored(&lane->meters[i]);
}
