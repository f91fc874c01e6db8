/* The writing end of a table in the region. Records are only ever added. */
#pragma once

#include "client/shim/core/system.h"

typedef struct {
    WireTable *wire;
    WireTableBlock *block;
    uint32_t count;
} Table;

static inline bool table_needs_block(const Table *table, size_t record_size) {
    return table->count % WIRE_RECORDS_PER_BLOCK(record_size) == 0;
}

static inline void table_add_block(Table *table, WireBlock number, WireTableBlock *block) {
    *(table->block ? &table->block->next : &table->wire->first) = number;
    table->block = block;
}

static inline void *table_next_record(const Table *table, size_t record_size) {
    return table->block->records + table->count % WIRE_RECORDS_PER_BLOCK(record_size) * record_size;
}

static inline uint32_t table_publish(Table *table) {
    /* Pairs with the acquire of count in profd's region_table_extend(): it sees the whole record or none of it. */
    atomic_store_explicit(&table->wire->count, table->count + 1, memory_order_release);
    return table->count++;
}
