/* Uses: which code takes the locks that threads have waited for. profd tells locks apart and names them by that.
 *
 * A wrapper returns with the lock still held, and the lock's user does not. So to *follow* a taking is to read the
 * stack before it and again after the release: the user is the innermost call that is on both. A group's first takings
 * are all followed, and after those a random few. */
#pragma once

#include "client/shim/locks/contention.h"

/* A bit for each taking that the thread is following. */
extern THREAD_LOCAL uint8_t uses_followed;
extern THREAD_LOCAL uint16_t uses_takings_to_skip;

/* `released` is the lock whose release ends the use: the same one, or a condition's mutex. */
typedef struct {
    const void *lock, *released;
    WireLockKind kind;
    const Hook *hook;
} Taking;

/* If not, call uses_note_taking(). */
static inline bool uses_skip_taking(Region *region, const void *lock) {
    return uses_takings_to_skip && PEEK(contention_queue(region, lock)->well_known_lock) == lock &&
           uses_takings_to_skip--;
}

void uses_note_taking(Region *region, const Taking *taking);
/* During a visit, for a taking that has to wait. Returns the id of the lock's group, or 0 if there is no room. */
uint32_t uses_note_wait(Lane *lane, const Taking *taking);
/* Call after the release, so that the lock is held no longer for it. With no hook, the taking has failed. */
void uses_note_release(const void *lock, const Hook *hook);
