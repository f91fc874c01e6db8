/* Meter: reads one of a lane's tables of rising counters, and remembers how far the run includes them.
 * The storer's thread only. */
#pragma once

#include "daemon/regions/region.h"
#include "schema/store/processes.h"

typedef struct {
    WireTable *table;
    size_t record_size;
    TableView view;
    GArray *seen;              /* each record as it was last taken */
    GHashTable *changed_parts; /* of its checkpoint, by number */
} Meter;

void meter_init(Meter *meter, WireTable *table, size_t record_size);
void meter_clear(Meter *meter);

/* Takes in new records. `records_left` is the region's allowance, which it lowers. */
void meter_extend(Meter *meter, Region *region, uint32_t *records_left);
void meter_copy(const Meter *meter, uint32_t index, void *record);

/* Is given copies of a record that has changed. If it returns false, it is given that change again the next time. */
typedef bool MeterReader(uint32_t index, const void *now, const void *before, void *data);
void meter_read(Meter *meter, MeterReader *reader, void *data); /* with no reader, the changes are left out */

/* Where a meter's parts lie among the checkpoints of its process. */
typedef struct {
    const StoredProcess *process;
    WireBlock lane;
    int64_t first_part;
} MeterPlace;

void meter_read_checkpoint(Meter *meter, Database *database, MeterPlace place);
void meter_write_checkpoint(const Meter *meter, Writer *writer, MeterPlace place);
void meter_mark_stored(Meter *meter);

/* How far a counter has risen, if that can be believed. */
static inline int64_t meter_rise(uint64_t now, uint64_t before) {
    return now > before && now < UINT64_C(1) << 53 ? (int64_t)(now - before) : 0;
}
