/* Where each lock was made or first taken, which names it if it has no symbol. Any thread, without its lane. */
#pragma once

#include "client/shim/probes/lane.h"

static inline LockOrigin *origins_pair(Region *region, const void *lock) {
    return &region->locks.origins[hash_word((uintptr_t)lock) >> (64 - LOCK_ORIGIN_BITS) & ~(size_t)1];
}

/* Whether origins_add() would do anything. */
static inline bool origins_lack(Region *region, const void *lock) {
    const LockOrigin *pair = origins_pair(region, lock);
    uintptr_t first = PEEK(pair[0].lock), second = PEEK(pair[1].lock);
    return first != (uintptr_t)lock && second != (uintptr_t)lock && (!first || !second);
}

void origins_add(Region *region, const void *lock, uintptr_t site, WireLockOrigin how);
void origins_remove(Region *region, const void *lock);
/* For a lock that has been waited for at `site`. It then takes the place of one that has not. */
LockOrigin origins_of_contended(Region *region, const void *lock, uintptr_t site);
