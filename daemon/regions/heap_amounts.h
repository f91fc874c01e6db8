/* What a site's counters say, and how sure that is. Pure. */
#pragma once

#include "schema/wire/heap.h"

typedef enum {
    HEAP_ALLOCATIONS,
    HEAP_ALLOCATED_BYTES,
    HEAP_LIVE_BYTES,
    HEAP_LIVE_ALLOCATIONS,
    HEAP_SHORT_LIVED,
    HEAP_PEAK_BYTES,
    HEAP_MAPPED_BYTES,
    HEAP_LIVE_MAPPED_BYTES,
    HEAP_MEASURES
} HeapMeasure;

typedef struct {
    int64_t amount;
    double variance;
} HeapAmount;

/* Whether a shim could have written `now`, and later than `before`. The rest is for sites of which that is true. */
bool heap_site_is_sound(const WireHeapSite *now, const WireHeapSite *before);
/* The variance is that of picking each byte by itself. One pick in each stretch never has more, and has much less for a
 * site that makes most of a stretch's bytes. */
HeapAmount heap_amount(const WireHeapSite *site, HeapMeasure measure, uint64_t sample_bytes, int64_t process_peak);
