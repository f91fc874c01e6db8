#include "schema/store/id_ranges.h"

#include <stdint.h>

enum { MOST_RANGES_NAMED = 12 };

char *id_ranges(const GArray *runs) {
    GString *text = g_string_new(NULL);
    const int64_t *ids = (const int64_t *)runs->data;
    guint first = 0;
    for (guint ranges = 0, last; first < runs->len && ranges < MOST_RANGES_NAMED; first = last + 1, ranges++) {
        for (last = first; last + 1 < runs->len && ids[last + 1] == ids[last] + 1;)
            last++;
        g_string_append_printf(text, "%s%ld", first ? "," : "", ids[first]);
        if (last > first)
            g_string_append_printf(text, "-%ld", ids[last]);
    }
    if (first < runs->len)
        g_string_append_printf(text, " and %u more", runs->len - first);
    return g_string_free(text, FALSE);
}
