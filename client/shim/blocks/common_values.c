#include "client/shim/blocks/common_values.h"

_Static_assert(WIRE_COMMON_VALUES == 16, "a home is four bits of the hash");

static void take_place(WireCommonValues *values, uint32_t index, uint64_t value) {
    POKE(values->common[index].count, 0);
    signal_fence();
    POKE(values->common[index].value, value);
    signal_fence();
    POKE(values->common[index].count, 1);
}

void common_values_miss(WireCommonValues *values, uint64_t value, uint32_t home) {
    for (uint32_t way = 0; way < WIRE_COMMON_VALUES && !values->is_crowded; way++) {
        __auto_type place = &values->common[home ^ way];
        if (!PEEK(place->count))
            take_place(values, home ^ way, value);
        else if (PEEK(place->value) == value)
            machine_increment(&place->count);
        else
            continue;
        return;
    }
    values->is_crowded = true;
    uint32_t rarest = home;
    for (uint32_t way = 1; way < VALUE_WAYS; way++)
        if (PEEK(values->common[home ^ way].count) < PEEK(values->common[rarest].count))
            rarest = home ^ way;
    uint64_t chance = (uint32_t)(hash_word(PEEK(values->count) ^ value) >> 20);
    if (chance * (PEEK(values->common[rarest].count) / 16 + 1) >> 32 == 0)
        take_place(values, rarest, value);
}

WireCommonValues *common_values_add(Lane *lane, WireAddress site, WireOperand operand, unsigned bits, bool is_real) {
    BlockTables *tables = block_tables_of(lane);
    WireCommonValues *values = tables ? lane_reserve_record(lane, &tables->common_values, sizeof *values) : NULL;
    if (!values)
        return NULL;
    values->site = site;
    values->operand = operand;
    values->bits = (uint8_t)bits;
    values->is_real = is_real;
    table_publish(&tables->common_values);
    return values;
}
