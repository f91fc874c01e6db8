/* Chooses allocations by bytes. A thread's allocated bytes are cut into stretches of equal length, and one byte of each
 * is picked at random. So every byte has the same chance, no pattern in the program can keep step, and the estimates of
 * all stacks add up to the thread's total, short of one stretch. Pure. */
#pragma once

#include "schema/wire/heap.h"

typedef struct {
    int64_t bytes_before_pick; /* negative once the pick lies in the latest block */
    uint64_t bytes_after_pick; /* to the end of its stretch */
    uint64_t random;
} Sampler;

/* What a recorded block stands for. */
typedef struct {
    uint64_t bytes, allocations; /* the latter in WIRE_HEAP_COUNT_UNIT */
} Weight;

/* An empty block takes one byte, so that it can be picked. */
static inline uint64_t sampler_span(uint64_t size) { return size + !size; }

static inline void sampler_pick_next(Sampler *sampler, uint64_t stretch) {
    uint64_t mixed = sampler->random += UINT64_C(0x9e3779b97f4a7c15); /* SplitMix64 */
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    uint64_t place = (mixed >> 32) * stretch >> 32;
    sampler->bytes_before_pick += (int64_t)(sampler->bytes_after_pick + place);
    sampler->bytes_after_pick = stretch - place;
}

static inline Sampler sampler_start(uint64_t seed, uint64_t stretch) {
    Sampler sampler = {.random = seed};
    sampler_pick_next(&sampler, stretch);
    return sampler;
}

static inline bool sampler_would_pick(const Sampler *sampler, uint64_t size) {
    return sampler->bytes_before_pick < (int64_t)sampler_span(size);
}

/* For a block that is shorter than a stretch. If it is picked, sampler_count_picks() must follow. */
static inline bool sampler_picks(Sampler *sampler, uint64_t size) {
    return (sampler->bytes_before_pick -= (int64_t)sampler_span(size)) < 0;
}

/* 1, or 2 if the block has the end of one stretch and the start of the next. */
static inline unsigned sampler_count_picks(Sampler *sampler, uint64_t stretch) {
    unsigned picks = 0;
    for (; sampler->bytes_before_pick < 0 && picks < 2; picks++)
        sampler_pick_next(sampler, stretch);
    return picks;
}

/* With no picks, the block stands for itself. */
static inline Weight sampler_weight(uint64_t size, unsigned picks, uint64_t stretch) {
    if (!picks)
        return (Weight){size, WIRE_HEAP_COUNT_UNIT};
    uint64_t bytes = picks * stretch, span = sampler_span(size);
    return (Weight){size ? bytes : 0, (bytes * WIRE_HEAP_COUNT_UNIT + span / 2) / span};
}
