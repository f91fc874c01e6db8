/* A treap: a search tree by address that is a heap by a hash. So a change costs little in whatever order a program maps
 * and unmaps, and needs no recursion. */
#include "client/shim/heap/ranges.h"

struct MappedRange {
    uintptr_t start, end;
    WireHeapSite *site;
    MappedRange *lower, *higher; /* spare ones are listed by the latter */
};

static uint64_t rank_of(const MappedRange *range) {
    uint64_t hash = hash_word((uintptr_t)range);
    return hash_word(hash ^ hash >> 32);
}

/* Leaves in the tree the ranges that start below the address, and returns the others. */
static MappedRange *split(MappedRange **tree, uintptr_t address) {
    MappedRange *others, **below = tree, **above = &others;
    for (MappedRange *range = *tree; range;)
        if (range->start < address) {
            *below = range;
            range = *(below = &range->higher);
        } else {
            *above = range;
            range = *(above = &range->lower);
        }
    *below = *above = NULL;
    return others;
}

static MappedRange *join(MappedRange *low, MappedRange *high) {
    MappedRange *tree, **link = &tree;
    while (low && high)
        if (rank_of(low) > rank_of(high)) {
            *link = low;
            low = *(link = &low->higher);
        } else {
            *link = high;
            high = *(link = &high->lower);
        }
    *link = low ?: high;
    return tree;
}

static void add_spare(Ranges *ranges, MappedRange *range) {
    range->higher = ranges->spare;
    ranges->spare = range;
}

static MappedRange *new_range(Ranges *ranges, uintptr_t start, uintptr_t end, WireHeapSite *site) {
    MappedRange *range = ranges->spare;
    ranges->spare = range->higher;
    *range = (MappedRange){.start = start, .end = end, .site = site};
    return range;
}

/* As split(), but a range that lies across the address is cut in two. */
static MappedRange *cut(Ranges *ranges, MappedRange **tree, uintptr_t address) {
    MappedRange *others = split(tree, address), *last = *tree;
    while (last && last->higher)
        last = last->higher;
    if (last && last->end > address) {
        others = join(new_range(ranges, address, last->end, last->site), others);
        last->end = address;
    }
    return others;
}

/* For two cuts. The new range then takes the place of a piece, or there was no cut. */
bool ranges_make_room(Ranges *ranges, Arena *arena) {
    while (!ranges->spare || !ranges->spare->higher) {
        MappedRange *range = arena_allocate_small(arena, sizeof *range);
        if (!range)
            return false;
        add_spare(ranges, range);
    }
    return true;
}

WireHeapSite *ranges_replace(Ranges *ranges, uintptr_t start, uintptr_t end, WireHeapSite *site) {
    MappedRange *inside = cut(ranges, &ranges->root, start), *above = cut(ranges, &inside, end);
    WireHeapSite *earlier = NULL;
    while (inside) {
        MappedRange *old = inside;
        inside = join(old->lower, old->higher);
        old->site->freed_bytes += old->end - old->start;
        earlier = old->start == start ? old->site : earlier;
        add_spare(ranges, old);
    }
    ranges->root = join(ranges->root, join(site ? new_range(ranges, start, end, site) : NULL, above));
    return earlier;
}
