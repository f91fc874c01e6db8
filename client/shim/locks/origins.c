#include "client/shim/locks/origins.h"

#include "client/shim/probes/threads.h"

/* Holds a place while it is filled in. */
enum { CLAIMED = 1 };

static void describe(LockOrigin *origin, const Region *region, uintptr_t site, WireLockOrigin how) {
    const Lane *lane = thread_door.lane;
    const Node *node = lane->region == region ? lane->top->node : NULL;
    origin->site = site;
    origin->node = node ? (WireNodeId){lane->block, node->context->id} : (WireNodeId){0};
    origin->how = how;
    origin->was_contended = how == WIRE_LOCK_WAITED_FOR;
}

static bool replace(LockOrigin *origin, uintptr_t old, const Region *region, const void *lock, uintptr_t site,
                    WireLockOrigin how) {
    if (old == CLAIMED || !atomic_compare_exchange_strong(&origin->lock, &old, CLAIMED))
        return false;
    describe(origin, region, site, how);
    atomic_store_explicit(&origin->lock, (uintptr_t)lock, memory_order_release); /* pairs with the acquire in find() */
    return true;
}

static LockOrigin *find(Region *region, const void *lock) {
    LockOrigin *pair = origins_pair(region, lock);
    for (int i = 0; i < 2; i++)
        if (atomic_load_explicit(&pair[i].lock, memory_order_acquire) == (uintptr_t)lock)
            return &pair[i];
    return NULL;
}

void origins_add(Region *region, const void *lock, uintptr_t site, WireLockOrigin how) {
    LockOrigin *pair = origins_pair(region, lock);
    if (PEEK(pair[0].lock) != CLAIMED && !find(region, lock))
        replace(&pair[PEEK(pair[0].lock) != 0], 0, region, lock, site, how);
}

void origins_remove(Region *region, const void *lock) {
    for (LockOrigin *origin; (origin = find(region, lock));)
        POKE(origin->lock, 0);
}

LockOrigin origins_of_contended(Region *region, const void *lock, uintptr_t site) {
    LockOrigin *origin = find(region, lock), *pair = origins_pair(region, lock), own = {0};
    for (int i = 0; i < 2 && !origin; i++)
        if ((!pair[i].was_contended || !PEEK(pair[i].lock)) &&
            replace(&pair[i], PEEK(pair[i].lock), region, lock, site, WIRE_LOCK_WAITED_FOR))
            origin = &pair[i];
    if (!origin)
        describe(origin = &own, region, site, WIRE_LOCK_WAITED_FOR);
    if (!origin->was_contended)
        origin->was_contended = true;
    return (LockOrigin){.site = origin->site, .node = origin->node, .how = origin->how};
}
