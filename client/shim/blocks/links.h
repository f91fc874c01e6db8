/* Links: a hash table from a pair of words to a counter, which is all that the callbacks' fast paths see.
 * An entry never moves or changes its meaning, so a signal handler may add to the table under a search. */
#pragma once

#include "client/shim/blocks/layout.h"
#include "client/shim/core/memory.h"

typedef struct {
    uintptr_t from; /* of a jump, inverted if it is watched */
    uintptr_t to;   /* 0 if the entry is free */
    void *target, *record;
} Link;

typedef struct {   // NOLINT(clang-analyzer-optin.performance.Padding): the assembly knows this layout
    uint32_t mask; /* for offsets in bytes */
    uint32_t used;
    alignas(64) Link first; /* and the rest */
} Links;

extern const Links no_links;

static inline Link *links_search(const Links *links, uintptr_t from, uintptr_t also_from, uintptr_t to) {
    for (uint64_t offset = (uint64_t)(uint32_t)(to + 8 * from) * LINK_MIXER >> LINK_SHIFT;; offset += sizeof(Link)) {
        Link *link = (Link *)((uintptr_t)&links->first + (offset & links->mask));
        if (likely(link->to == to && (link->from == from || link->from == also_from)) || !link->to)
            return link;
    }
}

/* Each gives the entry, or else the free one where it would go. */
static inline Link *links_find(const Links *links, uintptr_t from, uintptr_t to) {
    return links_search(links, from, from, to);
}
static inline Link *links_find_jump(const Links *links, uintptr_t from, uintptr_t to) {
    return links_search(links, from, ~from, to);
}

/* For a caller that a signal handler may interrupt, to add the entry or to fork. `to` is 0 if there is none. */
static inline Link links_read(const Links *links, uintptr_t from, uintptr_t to) {
    const volatile Link *link = links_find(links, from, to);
    Link copy = {.from = from, .to = link->to == to && link->from == from ? to : 0};
    copy.record = link->record;
    copy.target = link->target;
    copy.to = likely(copy.target) ? copy.to : 0;
    return copy;
}

/* A table that grows. Those that it has outgrown stay mapped, since an interrupted search may still be in one. */
typedef struct {
    Links *current; /* &no_links at first */
    size_t capacity;
    bool has_jumps;
    bool outlives_fork; /* otherwise the kernel empties it in a child, so that nothing is counted for the parent */
} LinkTable;

/* These need a quiet section. */
bool links_make_room(LinkTable *table); /* for one more; false if the table is full or memory is refused */
void links_add(LinkTable *table, Link link);
void links_clear(LinkTable *table);
void links_forget(LinkTable *table, uintptr_t start, uintptr_t end); /* all that lead to, or from, these addresses */
