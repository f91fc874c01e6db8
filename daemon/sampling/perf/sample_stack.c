#include "daemon/sampling/perf/sample_stack.h"

#include "daemon/sampling/perf/event_set.h"
#include "daemon/symbols/unwinding/unwind.h"

RawStack *sample_stack(const Record *record, const AddressSpace *space, GArray *places) {
    g_array_set_size(places, 0);
    for (size_t i = 0; i < record->sample.kernel_depth; i++) {
        Place place = {.address = record->sample.kernel_chain[i] - (places->len > 0)};
        if (record->sample.kernel_chain[i] < (uint64_t)PERF_CONTEXT_MAX)
            g_array_append_val(places, place);
    }
    bool is_whole = record->sample.has_snapshot && unwind(space, &record->sample.snapshot, places);
    if (places->len == 0 && record->counter != COUNTER_WAITING) {
        Place place;
        Image *image;
        address_space_find(space, record->sample.ip, &place, &image);
        g_array_append_val(places, place);
    }
    return raw_stack_new(places, is_whole);
}
