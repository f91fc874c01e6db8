/* The shim's side of a region: creates the memfd and gives out its blocks to any thread, without a lock.
 * Call in a quiet section. The shim never follows a pointer that it read from shared memory. */
#pragma once

#include "client/shim/core/descriptor.h"
#include "client/shim/core/lock_table.h"

enum { REGION_VIEWS = 13, REGION_NAME_BLOCKS = 128 };

typedef struct Region {
    WireHeader *header;
    WireIdentity identity; /* a private copy, for a child to inherit */
    /* View N maps the start of the file, twice as much as view N - 1, so address space follows use. */
    _Atomic(char *) views[REGION_VIEWS];
    uint32_t block_limit;
    _Atomic uint32_t visit; /* a private copy of the header's */
    _Atomic uint32_t block_count, lane_count, tree_nodes, ring_blocks, latency_rows;
    _Atomic(struct Lane *) newest_lane;
    _Atomic(struct Module *) newest_module;

    /* Written by whichever thread holds `tending`. */
    atomic_flag tending;
    Descriptor file, connection;
    uint64_t last_heartbeat, next_tending_ticks;
    struct Region *predecessor; /* an earlier region of this process that profd has yet to get */

    _Atomic WireBlock name_blocks[REGION_NAME_BLOCKS];
    _Atomic bool has_name[REGION_NAME_BLOCKS * WIRE_NAMES_PER_BLOCK];
    LockTable locks;
} Region;

Region *region_create(WireGap *cause); /* NULL if a limit or the kernel refuses; the caller fills in the identity */
void region_unshare(Region *region);   /* its addresses stay usable, but hold private zeroes */
void region_free(Region *region);

WireBlock region_add_block(Region *region);          /* zeroed; 0 if there is no room */
void *region_block(Region *region, WireBlock block); /* NULL if it was never given out */
int region_copy(Region *region);                     /* a new memfd with the same contents, or -1 */

static inline void region_note_gap(Region *region, WireGap cause) { region->header->gaps |= 1U << cause; }
void region_note_uncounted_call(Region *region);
