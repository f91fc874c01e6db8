#include "client/shim/blocks/tables.h"

BlockTables *block_tables_of(Lane *lane) {
    WireLane *wire = lane->wire;
    if (!lane->blocks && (lane->blocks = arena_allocate(&lane->arena, sizeof *lane->blocks)))
        *lane->blocks = (BlockTables){.jumps.wire = &wire->jumps,
                                      .stays.wire = &wire->stays,
                                      .open_stays.wire = &wire->open_stays,
                                      .choices.wire = &wire->choices,
                                      .common_values.wire = &wire->common_values,
                                      .trace.wire = &wire->trace};
    return lane->blocks;
}
