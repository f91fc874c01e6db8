/* The part of a collection that reads the checkpoints of adjoint programs. */
#include "daemon/regions/collect.h"

#include "schema/store/adjoint.h"

static bool read_site(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const Collection *collection = data;
    const WireCheckpoint *totals = now;
    WireName callee, file = {""};
    if (!region_read_name(collection->region, totals->callee, &callee) ||
        (totals->file && !region_read_name(collection->region, totals->file, &file)))
        return false;
    bool has_times = !(totals->flags & WIRE_CHECKPOINT_LACKS_TIMES);
    adjoint_add_site(collection->run, (AdjointSite){callee.text, file.text, has_times ? collection->ns_per_tick : 0},
                     totals, before);
    return true;
}

void collect_adjoint(const Collection *collection, CollectedLane *lane) {
    meter_read(&lane->meters[METER_CHECKPOINTS], read_site, (void *)collection);
}
