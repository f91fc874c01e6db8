/* A thread's table of counted hooks, which is all that the hooks' fast paths see. They need no lock against signal
 * handlers, because a slot is never given to another hook, and a table that is outgrown stays where it is.
 *
 * A slot's `hook` has the region's orders added to it, so that a pause or a change of state makes all of them miss.
 * The kernel wipes the table in a child, which so counts nothing for its parent. */
#pragma once

#include "schema/wire/counts.h"

#ifndef __ASSEMBLER__
#include "client/shim/core/system.h"

typedef struct {
    uintptr_t hook;     /* 0 in a free slot */
    uintptr_t site;     /* 0 for an exit; inverted for a call whose site does not tell its caller */
    uintptr_t function; /* as a CallKey's; a bare hook does not compare it */
    /* For an entry, its counter's distance from the slot's place. For an exit, the firings until it is looked at. */
    intptr_t counter;
    /* For a call through code without hooks, or from a function with regions: its caller is the same as long as these
     * are. */
    uintptr_t sp;
    const uintptr_t *caller_slot;
    uintptr_t returns_to_caller;
    uintptr_t unused;
} CountSlot;

typedef struct CountTable {
    uint32_t mask; /* of a place, in bytes */
    uint32_t used;
    uint64_t epoch; /* of the orders that its slots were made under */
    alignas(1 << COUNT_SLOT_BITS) CountSlot slots[];
} CountTable;

/* An empty table while the hooks are to take the slow path. */
extern THREAD_LOCAL const CountTable *thread_counts;
extern const CountSlot count_table_nothing[2] __attribute__((visibility("hidden")));
#define count_table_empty ((const CountTable *)count_table_nothing)

typedef struct {
    CountTable *table; /* may be NULL */
    struct CountTableMapping *mappings;
    bool is_stuck; /* at its size */
} CountTables;

/* NULL unless it has a slot like this one, but for the counter. */
CountSlot *count_table_find(CountTables *tables, const CountSlot *wanted, uint64_t orders);
/* In a quiet section. For an entry, `wanted.counter` is an address. Nothing happens if there is no room. */
void count_table_add(CountTables *tables, CountSlot wanted, uint64_t orders);
void count_table_free_all(CountTables *tables);
#endif
