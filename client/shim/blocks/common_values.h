/* Counts the commonest values at a site: exactly until there are more than fit, and from then on those that stay.
 * A newcomer takes the place of the rarest of four, the less readily the commoner that is. */
#pragma once

#include "client/shim/blocks/cursor.h"

enum { VALUE_WAYS = 4 };

void common_values_miss(WireCommonValues *values, uint64_t value, uint32_t home);

static inline void common_values_count(WireCommonValues *values, uint64_t value) {
    machine_increment(&values->count);
    uint32_t home = (uint32_t)(hash_word(value) >> 60);
    for (uint32_t way = 0; way < VALUE_WAYS; way++) {
        __auto_type place = &values->common[home ^ way];
        if (PEEK(place->value) == value && likely(PEEK(place->count))) {
            machine_increment(&place->count);
            return;
        }
    }
    /* Trying one in 64 is enough for a common value to get in, and a pattern cannot dodge it. */
    if (!values->is_crowded || unlikely(hash_word(PEEK(values->count)) >> 58 == 0))
        common_values_miss(values, value, home);
}

/* In a quiet section. NULL if memory is refused. */
WireCommonValues *common_values_add(Lane *lane, WireAddress site, WireOperand operand, unsigned bits, bool is_real);
