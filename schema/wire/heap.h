/* What a process has allocated: exact totals for each thread, and estimates for each stack.
 * The header's `heap` is the block of a WireHeap. As everywhere in a region, tables only grow and counters are
 * cumulative. What was freed comes first in a record, so that a reader who goes in order sees no more freed than made.
 */
#pragma once

#include "schema/wire/region.h"

#include <stdbool.h>
#include <string.h>

#define WIRE_HEAP_VARIABLE "PROFD_HEAP"

enum {
    WIRE_HEAP_SAMPLE_BYTES = 32768, /* by default */
    WIRE_HEAP_LEAST_SAMPLE_BYTES = 16,
    WIRE_HEAP_MOST_SAMPLE_BYTES = 1 << 30,
    WIRE_HEAP_COUNT_UNIT = 1024, /* a site counts in fractions, since a sample may stand for 1.6 allocations */
    WIRE_HEAP_MOST_THREADS = 1 << 16,
    WIRE_HEAP_MOST_FRAMES = 1 << 20,
    WIRE_HEAP_MOST_SITES = 1 << 18,
    WIRE_HEAP_DEEPEST_STACK = 4096,
};

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): what all threads write has a cache line to itself
    uint64_t sample_bytes; /* 0 if every allocation is recorded */
    WireTable threads, frames, sites;
    /* Both lack what the threads have pending. */
    alignas(64) _Atomic int64_t live_bytes;
    _Atomic int64_t peak_bytes;
} WireHeap;

/* Passes to a new thread when its own has ended. */
typedef struct {
    alignas(64) _Atomic uint64_t frees;
    _Atomic uint64_t short_lived, allocated_bytes, allocations;
    _Atomic int64_t pending_bytes, most_pending_bytes; /* since it last added to the process's live bytes */
} WireHeapThread;

/* The first two frames are the callers of whole stacks and of those whose start is unknown. Parents come first. */
enum { WIRE_HEAP_WHOLE, WIRE_HEAP_TRUNCATED, WIRE_HEAP_ROOTS };

typedef struct {
    uint32_t parent : 31, has_allocator : 1; /* whether its module has one whose blocks are counted */
    WireBlock module;                        /* 0 for code in no file, whose address is then the process's */
    uint64_t address;                        /* within the call instruction */
} WireHeapFrame;

typedef enum { WIRE_HEAP_SAMPLED, WIRE_HEAP_EXACT, WIRE_HEAP_MAPPED } WireHeapKind;

/* The allocations of one stack, kind and class of sizes. Samples are already scaled. */
typedef struct {
    uint32_t frame;
    uint16_t kind, size_class;
    _Atomic uint64_t freed_bytes, frees, short_lived, allocated_bytes, allocations;
    /* It held `bytes_at_peak` when the process's peak was `peak`. At any higher peak, it held what it holds now. */
    _Atomic int64_t peak, bytes_at_peak;
} WireHeapSite;

/* Class 0 has size 0, class 1 size 1, and each later one reaches to twice as much as the last. */
enum { WIRE_HEAP_SIZE_CLASSES = 50 };

static inline unsigned wire_heap_size_class(uint64_t size) {
    return size < 2 ? (unsigned)size : 65 - (unsigned)__builtin_clzll(size - 1);
}
static inline uint64_t wire_heap_largest_size(unsigned size_class) { return UINT64_C(1) << size_class >> 1; }

/* Reads "1", "all" or a number of bytes, which may end in k or M for 1024 or its square. */
static inline bool wire_parse_heap(const char *text, uint64_t *sample_bytes) {
    uint64_t number = 0;
    const char *at = text;
    for (; *at >= '0' && *at <= '9' && number <= WIRE_HEAP_MOST_SAMPLE_BYTES; at++)
        number = 10 * number + (uint64_t)(*at - '0');
    unsigned shift = *at == 'k' || *at == 'K' ? 10 : *at == 'M' ? 20 : 0;
    *sample_bytes = strcmp(text, "1") == 0 ? WIRE_HEAP_SAMPLE_BYTES : number << shift;
    return strcmp(text, "all") == 0 || (!at[shift != 0] && *sample_bytes >= WIRE_HEAP_LEAST_SAMPLE_BYTES &&
                                        *sample_bytes <= WIRE_HEAP_MOST_SAMPLE_BYTES);
}

static inline bool wire_heap_is_wanted(const char *text) { return text && *text && strcmp(text, "0") != 0; }
