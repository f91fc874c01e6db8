/* Measures a wait for a lock, and finds out whose fault it was.
 *
 * Waiters sign up in the lock's queue. A thread that lets go of a lock with waiters notes there what it was doing
 * since they came, and each waiter, once it is through, blames the hold that covers most of its wait. */
#pragma once

#include "client/shim/probes/lane.h"

typedef struct {
    const void *lock;
    WireLockKind kind;
    uint32_t group;
    const Hook *hook;
    Region *region;   /* NULL if the wait is not measured */
    LockQueue *queue; /* NULL if it is another lock's */
    uint64_t start_ticks, long_holds_ticks;
    const void *mutex; /* of a condition, or NULL */
    LockQueue *mutex_queue;
} Contention;

Contention contention_begin(const void *lock, WireLockKind kind, const void *mutex, const Hook *hook);
void contention_end(const Contention *contention);

static inline LockQueue *contention_queue(Region *region, const void *lock) {
    return &region->locks.queues[hash_word((uintptr_t)lock) >> (64 - LOCK_QUEUE_BITS)];
}

static inline bool contention_has_waiters(Region *region, const void *lock) {
    const LockQueue *queue = contention_queue(region, lock);
    return PEEK(queue->lock) == (uintptr_t)lock && (PEEK(queue->waiters) || PEEK(queue->sleepers));
}

static inline bool contention_was_seen(Region *region, const void *lock) {
    return PEEK(contention_queue(region, lock)->lock) == (uintptr_t)lock;
}

/* For a reader that has got in ahead of a waiting writer. */
void contention_note_overtaking(const void *lock, const Hook *hook);

/* Call before unlocking or signalling. */
void contention_note_release(const void *lock, bool is_still_held, const Hook *hook);
