/* CollectedLane: all that the daemon remembers of one lane, and its checkpoint. The storer's thread only. */
#pragma once

#include "daemon/attribute/measured.h"
#include "daemon/regions/counts.h"
#include "daemon/regions/meter.h"
#include "daemon/regions/tree.h"
#include "schema/model/measures.h"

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
    Meter lock_uses;     /* not checkpointed, since a later daemon needs all of it again */
    GPtrArray *waits;    /* of RunWait, by the lane's numbers; NULL until needed */
    GArray *attachments; /* of WireEvent, since the last call */
    RunThread *thread;   /* at the last collection; may be NULL */
    bool shared_last_collection;
    /* Also checkpointed. */
    struct {
        uint64_t events_seen, events_dropped, tenancy;
    } marks;
    bool marks_have_changed;
} CollectedLane;

CollectedLane *lane_new(RegionLane *shared);
void lane_free(CollectedLane *lane);

void lane_extend(CollectedLane *lane, Region *region, Names *names, Run *run, uint32_t *records_left);

void lane_read_checkpoint(CollectedLane *lane, Database *database, const StoredProcess *process); /* once extended */
void lane_write_checkpoint(const CollectedLane *lane, Writer *writer, const StoredProcess *process);
void lane_mark_stored(CollectedLane *lane);
