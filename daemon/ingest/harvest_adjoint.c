/* The part of a harvest that reads the checkpoints of adjoint programs. */
#include "daemon/ingest/harvest.h"

#include "schema/store/adjoint.h"

static bool read_site(uint32_t index, const void *now, const void *before, void *data) {
    (void)index;
    const Harvest *harvest = data;
    const WireCheckpoint *totals = now;
    WireName callee, file = {""};
    if (!region_read_name(harvest->region, totals->callee, &callee) ||
        (totals->file && !region_read_name(harvest->region, totals->file, &file)))
        return false;
    bool has_times = !(totals->flags & WIRE_CHECKPOINT_LACKS_TIMES);
    adjoint_add_site(harvest->run, (AdjointSite){callee.text, file.text, has_times ? harvest->ns_per_tick : 0}, totals,
                     before);
    return true;
}

void harvest_adjoint(const Harvest *harvest, HarvestedLane *lane) {
    meter_read(&lane->meters[METER_CHECKPOINTS], read_site, (void *)harvest);
}
