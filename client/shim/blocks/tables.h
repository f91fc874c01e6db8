/* What a lane has published about blocks and values. */
#pragma once

#include "client/shim/probes/lane.h"

typedef struct BlockTables {
    Table jumps, stays, open_stays, choices, common_values, trace;
    struct Coverage *coverage; /* of the lane's last thread; may be NULL */
} BlockTables;

BlockTables *block_tables_of(Lane *lane); /* in a quiet section; NULL if memory is refused */
