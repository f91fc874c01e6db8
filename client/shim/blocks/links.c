#include "client/shim/blocks/links.h"

#include <sys/mman.h>

enum { FIRST_LINKS = 512, GROWTH = 4, MOST_LINKS = 1 << 21, LINKS_PER_USED = 4, FORGOTTEN = 1 };

const Links no_links;

static size_t size_for(size_t capacity) { return offsetof(Links, first) + capacity * sizeof(Link); }

void links_add(LinkTable *table, Link link) {
    bool is_watched = table->has_jumps && (intptr_t)link.from < 0;
    Link *place = links_search(table->current, is_watched ? ~link.from : link.from, link.from, link.to);
    table->current->used += !place->to;
    *place = link;
}

static void grow(LinkTable *table) {
    size_t old_capacity = table->capacity, capacity = old_capacity ? old_capacity * GROWTH : FIRST_LINKS;
    Links *links = capacity <= MOST_LINKS ? memory_map(size_for(capacity)) : NULL;
    if (!links)
        return;
    if (!table->outlives_fork)
        system_call(SYS_madvise, links, size_for(capacity), MADV_WIPEONFORK);
    const Link *old = &table->current->first;
    links->mask = (uint32_t)((capacity - 1) * sizeof(Link));
    table->current = links;
    table->capacity = capacity;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].to > FORGOTTEN)
            links_add(table, old[i]);
}

bool links_make_room(LinkTable *table) {
    if (table->current->used >= table->capacity / LINKS_PER_USED)
        grow(table);
    if (table->current->used >= table->capacity / 2)
        return false;
    table->current->mask = (uint32_t)((table->capacity - 1) * sizeof(Link)); /* again, if it was emptied */
    return true;
}

void links_clear(LinkTable *table) {
    if (table->capacity)
        system_call(SYS_madvise, table->current, size_for(table->capacity), MADV_DONTNEED);
}

/* An entry stays taken, so that a search goes past it, until the table next grows. */
void links_forget(LinkTable *table, uintptr_t start, uintptr_t end) {
    Link *links = &table->current->first;
    for (Link *link = links; link < links + table->capacity; link++)
        if (link->to && (link->to - start < end - start || ~link->to - start < end - start ||
                         (!table->has_jumps && link->from - start < end - start && link->from > PAGE_BYTES)))
            *link = (Link){.to = FORGOTTEN};
}
