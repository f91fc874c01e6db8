/* Region: the daemon's view of one process's shared memory. Nothing in it is trusted: every offset is checked, every
 * block may serve one purpose only, and what fails a check marks the region as damaged and is left out.
 *
 * The loop and the storer share a Region by counted references, and may call anything here at once. */
#pragma once

#include "schema/common/error.h"
#include "schema/wire/event.h"

#include <stdbool.h>

typedef struct {
    WireBlock block;
    WireLane *wire;
    /* Guarded by the region's lock. */
    uint64_t ring_tail;
    GArray *events; /* of WireEvent: drained, and waiting for the storer */
} RegionLane;

typedef struct {
    WireIdentity identity; /* checked */
    int pid;               /* as the daemon sees it, or 0 */
    WireHeader *header;
    uint32_t block_count;
    bool is_visited;       /* read for a while by `record -p`, beside whatever daemon it belongs to */
    bool has_other_reader; /* who drains its rings and advises its shim */
    _Atomic bool is_damaged;
    _Atomic bool has_ended;      /* no process can write to it any more */
    _Atomic uint64_t gone_ticks; /* when its process was seen to have gone, or 0 */

    GMutex lock;
    GPtrArray *lanes; /* of RegionLane, which never move */
    WireBlock newest_lane;
    GHashTable *claimed_blocks, *module_files;
    size_t waiting_events;
} Region;

/* Maps the region, and leaves `fd` to the caller. */
Region *region_open(int fd, int pid, GError **error);
Region *region_ref(Region *region);
void region_unref(Region *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Region, region_unref)

/* Ends the identity's texts; false if it could not be a process's. */
bool region_check_identity(WireIdentity *identity);

/* Adds the lanes that are new, and returns how many there are. Call with the lock held. */
guint region_find_lanes(Region *region);
/* Moves events out of the rings, unless too many are waiting already and it is not the last time. Returns how many. */
size_t region_drain(Region *region, bool is_last);

static inline bool region_keeps_all(const Region *region) { return region->identity.modes & WIRE_MODE_KEEP_ALL; }

/* A reader's place in a WireTable. */
typedef struct {
    GPtrArray *blocks;
    uint32_t count;
    bool is_broken;
} TableView;

/* Takes in what was appended, up to `most` records in all. */
void region_table_extend(Region *region, TableView *view, WireTable *table, size_t record_size, uint32_t most);
/* Lets new views read the tables from the start. The old ones must not be extended any more. */
void region_release_tables(Region *region);

static inline void *table_record(const TableView *view, uint32_t index, size_t record_size) {
    WireTableBlock *block = view->blocks->pdata[index / WIRE_RECORDS_PER_BLOCK(record_size)];
    return block->records + index % WIRE_RECORDS_PER_BLOCK(record_size) * record_size;
}

void *region_claim_block(Region *region, WireBlock block); /* NULL if it is no block, or serves another purpose */
bool region_read_module(Region *region, WireBlock block, WireModule *module);
bool region_read_name(Region *region, WireAddress address, WireName *name);
void region_keep_module_file(Region *region, WireBlock module, int fd); /* takes `fd` over */
int region_module_file(Region *region, WireBlock module);               /* borrowed; -1 if none was sent */
