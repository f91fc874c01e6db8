/* The writing end of a table in the region. Records are only ever added. */
#pragma once

#include "client/shim/core/system.h"

typedef struct {
    WireTable *wire;
    WireTableBlock *block;
    uint32_t count;
} Table;

static inline uint32_t table_publish(Table *table) {
    /* Pairs with the acquire of count in profd's region_table_extend(): it sees the whole record or none of it. */
    atomic_store_explicit(&table->wire->count, table->count + 1, memory_order_release);
    return table->count++;
}
