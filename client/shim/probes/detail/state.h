/* What a lane keeps for the detail of its timed calls, as plain data. Each part has a source module of its name. */
#pragma once

#include "client/shim/core/table.h"
#include "client/shim/probes/detail/usage.h"
#include "schema/wire/event.h"

typedef struct {
    struct JournalEntry *entries;
    uint16_t *places; /* for merging */
    uint32_t count, capacity;
    uint64_t lost_until_ticks; /* a call that started before this may lack entries */
} Journal;

typedef struct {
    Table table;
    struct Wait **chains;
    Usage usage;
    uint64_t last_long_ticks; /* when the last wait that was not brief ended */
} Waits;

typedef struct {
    struct Tag *open;
    uint32_t count, capacity;
} Tags;

typedef struct {
    WireEvent *block;
    uint64_t head, blocks_added, blocks_reused;
} Ring;
