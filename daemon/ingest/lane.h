/* HarvestedLane: all that the daemon remembers of one lane, and its checkpoint. The storer's thread only. */
#pragma once

#include "daemon/ingest/counts.h"
#include "daemon/ingest/measured.h"
#include "daemon/ingest/meter.h"
#include "daemon/ingest/tree.h"
#include "schema/store/measures.h"

enum { CHECKPOINT_NODES = 96 /* so that a part fits a page of the database */ };
enum {
    METER_LATENCY,
    METER_WAITS,
    METER_VALUES,
    METER_JUMPS,
    METER_STAYS,
    METER_OPEN_STAYS,
    METER_UNRETURNED,
    METER_CHOICES,
    METER_COMMON_VALUES,
    METER_CHECKPOINTS,
    METER_COUNTS, /* last: the others are details, which may wait */
    METERS
};

typedef struct {
    Tree tree;
    Counts counts;
    GHashTable *changed_parts; /* of its nodes' checkpoint, by number */
    Meter meters[METERS];
    GPtrArray *waits;    /* of RunWait, by the lane's numbers; NULL until needed */
    GArray *attachments; /* of WireEvent, since the last call */
    RunThread *thread;   /* at the last harvest; may be NULL */
    bool shared_last_harvest;
    /* Also checkpointed. */
    struct {
        uint64_t events_seen, events_dropped, tenancy;
    } marks;
    bool marks_have_changed;
} HarvestedLane;

HarvestedLane *lane_new(RegionLane *shared);
void lane_free(HarvestedLane *lane);

void lane_extend(HarvestedLane *lane, Region *region, Names *names, Run *run, uint32_t *records_left);

void lane_read_checkpoint(HarvestedLane *lane, Database *database, const StoredProcess *process); /* once extended */
void lane_write_checkpoint(const HarvestedLane *lane, Writer *writer, const StoredProcess *process);
void lane_mark_stored(HarvestedLane *lane);
