#include "client/shim/locks/groups.h"

enum { GROUPS = 1 << LOCK_GROUP_BITS, PLACES_FOR_A_GROUP = 16, PLACES_FOR_A_LOCK = 4 };

/* A member is one word: the lock's address, this flag, and the index of its group. */
enum { ADDRESS_SHIFT = 16, WAITED_FOR_AGAIN = 1 << 15 };

static LockGroup *find_group(Region *region, uint32_t id, bool may_add) {
    for (uint32_t i = 0; i < PLACES_FOR_A_GROUP; i++) {
        LockGroup *group = &region->locks.groups[((id >> (32 - LOCK_GROUP_BITS)) + i) % GROUPS];
        uint32_t found = group->id;
        if (!found && (!may_add || atomic_compare_exchange_strong(&group->id, &found, id)))
            return may_add ? group : NULL;
        if (found == id)
            return group;
    }
    return NULL;
}

LockGroup *groups_find(Region *region, uint32_t id) { return find_group(region, id, false); }
LockGroup *groups_find_or_add(Region *region, uint32_t id) { return find_group(region, id, true); }

static _Atomic uint64_t *places_of(Region *region, const void *lock) {
    return &region->locks.members[hash_word((uintptr_t)lock) >> (64 - LOCK_MEMBER_BITS) & -(size_t)PLACES_FOR_A_LOCK];
}

static bool is_of(uint64_t member, const void *lock) { return member >> ADDRESS_SHIFT == (uintptr_t)lock; }

LockGroup *groups_of_lock(Region *region, const void *lock, bool is_waited_for) {
    _Atomic uint64_t *places = places_of(region, lock);
    for (int i = 0; i < PLACES_FOR_A_LOCK; i++) {
        uint64_t member = places[i];
        if (!is_of(member, lock))
            continue;
        LockGroup *group = &region->locks.groups[member % GROUPS];
        if (is_waited_for && !(member & WAITED_FOR_AGAIN))
            atomic_compare_exchange_strong(&places[i], &member, member | WAITED_FOR_AGAIN);
        return group;
    }
    return NULL;
}

/* A free place, or else that of a lock which was waited for only once. A std::mutex never says that it is gone. */
static _Atomic uint64_t *place_to_take(_Atomic uint64_t *places, const void *lock) {
    _Atomic uint64_t *place = &places[(hash_word((uintptr_t)lock) >> 32) % PLACES_FOR_A_LOCK];
    for (int i = 0; i < PLACES_FOR_A_LOCK; i++) {
        if (!places[i])
            return &places[i];
        if (!(places[i] & WAITED_FOR_AGAIN))
            place = &places[i];
    }
    return place;
}

LockGroup *groups_add_lock(Region *region, const void *lock, LockGroup *group) {
    _Atomic uint64_t *place = place_to_take(places_of(region, lock), lock);
    uint64_t old = *place, member = (uintptr_t)lock << ADDRESS_SHIFT | (uint64_t)(group - region->locks.groups);
    if (!groups_of_lock(region, lock, false))
        atomic_compare_exchange_strong(place, &old, member);
    LockGroup *found = groups_of_lock(region, lock, false);
    return found ? found : group;
}

void groups_remove_lock(Region *region, const void *lock) {
    _Atomic uint64_t *places = places_of(region, lock);
    for (int i = 0; i < PLACES_FOR_A_LOCK; i++)
        if (is_of(PEEK(places[i]), lock))
            POKE(places[i], 0);
}
