#include "daemon/regions/heap_amounts.h"

#define MOST (UINT64_C(1) << 60)

bool heap_site_is_sound(const WireHeapSite *now, const WireHeapSite *before) {
    bool is_same_site =
        !(before->allocations | before->allocated_bytes) ||
        (now->frame == before->frame && now->kind == before->kind && now->size_class == before->size_class);
    return is_same_site && now->kind <= WIRE_HEAP_MAPPED && now->size_class < WIRE_HEAP_SIZE_CLASSES &&
           now->allocated_bytes < MOST && now->allocated_bytes >= before->allocated_bytes && now->allocations < MOST &&
           now->allocations >= before->allocations && now->freed_bytes <= now->allocated_bytes &&
           now->frees <= now->allocations && now->short_lived <= now->allocations &&
           now->short_lived >= before->short_lived && (uint64_t)now->bytes_at_peak < MOST;
}

static uint64_t counter_of(const WireHeapSite *site, HeapMeasure measure, int64_t process_peak) {
    switch (measure) {
    case HEAP_ALLOCATIONS:
        return site->allocations;
    case HEAP_LIVE_ALLOCATIONS:
        return site->allocations - site->frees;
    case HEAP_SHORT_LIVED:
        return site->short_lived;
    case HEAP_ALLOCATED_BYTES:
    case HEAP_MAPPED_BYTES:
        return site->allocated_bytes;
    default:
        return measure == HEAP_PEAK_BYTES && site->peak >= process_peak && site->peak
                   ? (uint64_t)site->bytes_at_peak
                   : site->allocated_bytes - site->freed_bytes;
    }
}

HeapAmount heap_amount(const WireHeapSite *site, HeapMeasure measure, uint64_t sample_bytes, int64_t process_peak) {
    if ((site->kind == WIRE_HEAP_MAPPED) != (measure >= HEAP_MAPPED_BYTES))
        return (HeapAmount){0};
    uint64_t amount = counter_of(site, measure, process_peak);
    uint64_t most_per_pick = site->kind == WIRE_HEAP_SAMPLED ? sample_bytes : 0;
    if (measure == HEAP_ALLOCATIONS || measure == HEAP_LIVE_ALLOCATIONS || measure == HEAP_SHORT_LIVED) {
        uint64_t smallest_size = wire_heap_largest_size(site->size_class) / 2 + 1;
        amount = (amount + WIRE_HEAP_COUNT_UNIT / 2) / WIRE_HEAP_COUNT_UNIT;
        most_per_pick = (most_per_pick + smallest_size - 1) / smallest_size;
    }
    return (HeapAmount){(int64_t)amount, (double)amount * (double)most_per_pick};
}
