#include "client/shim/core/count_table.h"

#include "client/shim/core/memory.h"

#include <sys/mman.h>

enum {
    FEWEST_SLOTS = 1 << 8,
    MOST_SLOTS = 1 << 18,
    GROWTH = 4,
    SLOTS_PER_USED = 4,
    SPARE_SLOTS = 62, /* at the end, so that a search need not wrap; one more stays free */
};

LIES_AT(COUNT_HOOK, CountTable, slots[0].hook);
LIES_AT(COUNT_SITE, CountTable, slots[0].site);
LIES_AT(COUNT_FUNCTION, CountTable, slots[0].function);
LIES_AT(COUNT_COUNTER, CountTable, slots[0].counter);
LIES_AT(COUNT_SP, CountTable, slots[0].sp);
LIES_AT(COUNT_CALLER_SLOT, CountTable, slots[0].caller_slot);
LIES_AT(COUNT_RETURNS_TO_CALLER, CountTable, slots[0].returns_to_caller);

/* Outside the table, where a fork leaves it. */
typedef struct CountTableMapping {
    struct CountTableMapping *older;
    CountTable *table;
    size_t size;
} CountTableMapping;

_Static_assert(sizeof(CountSlot) == 1 << COUNT_SLOT_BITS, "the assembly's COUNT_SLOT_BITS");

alignas(CountTable) const CountSlot count_table_nothing[2];
THREAD_LOCAL const CountTable *thread_counts = count_table_empty;

static size_t slot_count(const CountTable *table) { return (table->mask >> COUNT_SLOT_BITS) + 1; }

static bool is_exit(const CountSlot *slot) { return !slot->site; }

/* As the hooks compute it. */
static CountSlot *home_of(CountTable *table, const CountSlot *slot) {
    uintptr_t sum = slot->hook + (slot->sp ? ~slot->site + (slot->sp >> 4) : slot->site);
    return &table->slots[sum & (slot_count(table) - 1)];
}

/* Its own slot, or else the free one where a search for it ends. The orders have none of the bits that choose a home.
 */
static CountSlot *search(CountTable *table, const CountSlot *wanted) {
    CountSlot *slot = home_of(table, wanted);
    while (slot->hook &&
           (slot->hook != wanted->hook || slot->site != wanted->site || slot->function != wanted->function ||
            slot->sp != wanted->sp || slot->caller_slot != wanted->caller_slot ||
            slot->returns_to_caller != wanted->returns_to_caller))
        slot++;
    return slot;
}

CountSlot *count_table_find(CountTables *tables, const CountSlot *wanted, uint64_t orders) {
    CountSlot key = *wanted;
    key.hook += orders;
    CountSlot *slot = tables->table ? search(tables->table, &key) : NULL;
    return slot && slot->hook ? slot : NULL;
}

static intptr_t place_of(const CountSlot *slot) { return (intptr_t)slot - COUNT_HOOK; }

static bool insert(CountTable *table, CountSlot wanted) {
    CountSlot *slot = search(table, &wanted);
    if (slot >= table->slots + slot_count(table) + SPARE_SLOTS)
        return false;
    wanted.counter -= is_exit(&wanted) ? 0 : place_of(slot);
    table->used += !slot->hook;
    *slot = wanted;
    return true;
}

static bool grow(CountTables *tables, uint64_t orders) {
    CountTable *old = tables->table;
    size_t count = old ? slot_count(old) * GROWTH : FEWEST_SLOTS;
    size_t size = sizeof *old + (count + SPARE_SLOTS + 1) * sizeof(CountSlot);
    CountTableMapping *mapping = count <= MOST_SLOTS ? memory_for_good(sizeof *mapping) : NULL;
    CountTable *table = mapping ? memory_map(size) : NULL;
    if (!table)
        return false;
    *mapping = (CountTableMapping){tables->mappings, table, size};
    tables->mappings = mapping;
    if (system_call(SYS_madvise, table, size, MADV_WIPEONFORK) != 0)
        return false;
    *table = (CountTable){.mask = (uint32_t)(count - 1) << COUNT_SLOT_BITS, .epoch = orders};
    for (size_t i = 0; old && i < slot_count(old) + SPARE_SLOTS; i++) {
        CountSlot slot = old->slots[i];
        slot.counter += is_exit(&slot) ? 0 : place_of(&old->slots[i]);
        if (slot.hook)
            insert(table, slot);
    }
    tables->table = table;
    return true;
}

void count_table_add(CountTables *tables, CountSlot wanted, uint64_t orders) {
    CountTable *table = tables->table;
    if (table && table->epoch != orders) {
        for (size_t i = 0; i < slot_count(table) + SPARE_SLOTS; i++)
            if (table->slots[i].hook)
                table->slots[i].hook = 0;
        table->used = 0;
        table->epoch = orders;
    }
    wanted.hook += orders;
    bool is_roomy = table && (size_t)table->used * SLOTS_PER_USED < slot_count(table);
    if (is_roomy && insert(table, wanted))
        return;
    tables->is_stuck = tables->is_stuck || !grow(tables, orders);
    table = tables->table;
    if (table && 2 * (size_t)table->used < slot_count(table))
        insert(table, wanted);
}

void count_table_free_all(CountTables *tables) {
    for (const CountTableMapping *mapping = tables->mappings; mapping; mapping = mapping->older)
        memory_unmap(mapping->table, mapping->size);
}
