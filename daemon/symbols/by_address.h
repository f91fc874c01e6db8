/* Searches an array of structs that begin with a uint64_t address and are sorted by it. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline guint count_at_or_below(GArray *array, uint64_t address) {
    size_t element_size = g_array_get_element_size(array);
    guint low = 0, high = array->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (*(const uint64_t *)(array->data + middle * element_size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
