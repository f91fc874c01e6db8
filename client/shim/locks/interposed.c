/* Stands in for glibc's mutexes, rwlocks and condition variables, in the shared library alone. A lock that is free
 * costs a look at one table. glibc does all the locking; its inner fields are only read, to tell whether to measure.
 *
 * The symbols have glibc's versions but are no default, so a program binds to them when it runs and not when it is
 * linked. profd knows these functions in a sample by their prefix. */
#include "client/shim/core/next_symbol.h"
#include "client/shim/locks/contention.h"
#include "client/shim/locks/groups.h"
#include "client/shim/locks/uses.h"
#include "client/shim/probes/process.h"
#include "client/shim/probes/visit.h"

#include <errno.h>
#include <pthread.h>

// clang-format off
#define EACH_OF_GLIBC(X)                                                                                          \
    X(mutex_init) X(mutex_destroy) X(mutex_lock) X(mutex_trylock) X(mutex_timedlock) X(mutex_clocklock)           \
    X(mutex_unlock) X(rwlock_init) X(rwlock_destroy) X(rwlock_rdlock) X(rwlock_tryrdlock) X(rwlock_timedrdlock)   \
    X(rwlock_clockrdlock) X(rwlock_wrlock) X(rwlock_trywrlock) X(rwlock_timedwrlock) X(rwlock_clockwrlock)        \
    X(rwlock_unlock) X(cond_init) X(cond_destroy) X(cond_wait) X(cond_timedwait) X(cond_clockwait) X(cond_signal) \
    X(cond_broadcast)
// clang-format on

#define DECLARE(name) __typeof__(pthread_##name) *(name);
static struct { EACH_OF_GLIBC(DECLARE) } glibc;

/* Ahead of time, since the loader's lock may be held for good in a forked child. */
__attribute__((constructor, cold)) static void find_glibc(void) {
#define FIND(name) glibc.name = (__typeof__(glibc.name))next_symbol("pthread_" #name);
    EACH_OF_GLIBC(FIND)
}

/* Before glibc 2.34, a program that has not loaded libpthread has one thread, and some of these do not exist. */
static int do_nothing(void) { return 0; }

__attribute__((cold, noinline)) static void *find_one(void **kept, const char *name) {
    *kept = next_symbol(name);
    return *kept ? *kept : (void *)do_nothing;
}

#define REAL(name) \
    (likely(glibc.name) ? glibc.name : (__typeof__(glibc.name))find_one((void **)&glibc.name, "pthread_" #name))

#define ALSO_AS(name, version) __asm__(".symver interposed_" #name ", pthread_" #name "@GLIBC_" version)
#define INTERPOSE(name, version) \
    ALSO_AS(name, version);      \
    __attribute__((visibility("default"))) int interposed_##name

/* Makes the slow parts see the frame of the function that the program called. */
#define IN_CALLER __attribute__((always_inline)) static inline

/* Returns the region, or NULL if the process is not profiled. */
IN_CALLER Region *note_taking(const void *lock, WireLockKind kind, const void *released) {
    Region *region = PEEK(process_page.region);
    if (region && unlikely(contention_was_seen(region, lock)) && !uses_skip_taking(region, lock)) {
        Hook hook = HOOK_HERE;
        uses_note_taking(region, &(Taking){lock, released, kind, &hook});
    }
    return region;
}

/* Both pass on the outcome of glibc's function. */
IN_CALLER int note_taken(const void *lock, int outcome) {
    if (unlikely(outcome != 0 && outcome != EOWNERDEAD))
        uses_note_release(lock, NULL);
    return outcome;
}

IN_CALLER int note_released(const void *lock, int outcome) {
    if (unlikely(uses_followed)) {
        Hook hook = HOOK_HERE;
        uses_note_release(lock, &hook);
    }
    return outcome;
}

IN_CALLER void note_release(const void *lock, bool is_still_held) {
    Region *region = PEEK(process_page.region);
    if (region && unlikely(contention_has_waiters(region, lock))) {
        Hook hook = HOOK_HERE;
        contention_note_release(lock, is_still_held, &hook);
    }
}

#define RETURN_AFTER_WAIT(lock, kind, mutex, call)                          \
    do {                                                                    \
        Hook hook = HOOK_HERE;                                              \
        Contention contention = contention_begin(lock, kind, mutex, &hook); \
        int outcome = (call);                                               \
        contention_end(&contention);                                        \
        return note_taken(lock, outcome);                                   \
    } while (0)

/* Where a first try would change what the call returns, the lock is only looked at. */
#define LOCK_IF_BUSY(lock, kind, is_busy, call)               \
    if (!note_taking(lock, kind, lock) || likely(!(is_busy))) \
        return (call);                                        \
    RETURN_AFTER_WAIT(lock, kind, NULL, call)

#define LOCK_AFTER_TRY(lock, kind, try, call) \
    int tried = (try);                        \
    if (likely(tried != EBUSY))               \
        return tried;                         \
    RETURN_AFTER_WAIT(lock, kind, NULL, call)

/* The next lock at this address is another one. */
static void forget(const void *lock) {
    Region *region = PEEK(process_page.region);
    if (region)
        groups_remove_lock(region, lock);
}

#define READ(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

enum { ROBUST_OR_PRIORITISED = 0x70, READER_SHIFT = 3 };

static bool is_anothers(const pthread_mutex_t *mutex) {
    return READ(mutex->__data.__lock) && (uint32_t)READ(mutex->__data.__owner) != thread_door.lane->tid;
}

static bool has_writer(const pthread_rwlock_t *lock) { return READ(lock->__data.__cur_writer); }
static unsigned readers_of(const pthread_rwlock_t *lock) { return READ(lock->__data.__readers) >> READER_SHIFT; }

static int try_mutex(pthread_mutex_t *mutex) {
    if (unlikely(READ(mutex->__data.__kind) & ROBUST_OR_PRIORITISED))
        return is_anothers(mutex) ? EBUSY : REAL(mutex_lock)(mutex);
    return REAL(mutex_trylock)(mutex);
}

IN_CALLER void note_mutex_release(const pthread_mutex_t *mutex) {
    if (unlikely((unsigned)READ(mutex->__data.__lock) > 1) && READ(mutex->__data.__count) <= 1)
        note_release(mutex, false);
}

IN_CALLER int try_to_read(Region *region, pthread_rwlock_t *lock) {
    int result = REAL(rwlock_tryrdlock)(lock);
    if (result == 0 && unlikely(contention_has_waiters(region, lock))) {
        Hook hook = HOOK_HERE;
        contention_note_overtaking(lock, &hook);
    }
    return result;
}

/* The two commonest calls jump here for anything but a free mutex, so that they need no frame themselves. */
__attribute__((noinline)) static int interposed_lock_carefully(pthread_mutex_t *mutex) {
    if (!note_taking(mutex, WIRE_MUTEX, mutex))
        return REAL(mutex_lock)(mutex);
    LOCK_AFTER_TRY(mutex, WIRE_MUTEX, try_mutex(mutex), REAL(mutex_lock)(mutex));
}

__attribute__((noinline)) static int interposed_unlock_carefully(pthread_mutex_t *mutex) {
    note_mutex_release(mutex);
    return note_released(mutex, REAL(mutex_unlock)(mutex));
}

INTERPOSE(mutex_init, "2.2.5")(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) {
    forget(mutex);
    return REAL(mutex_init)(mutex, attributes);
}

INTERPOSE(mutex_destroy, "2.2.5")(pthread_mutex_t *mutex) {
    forget(mutex);
    return REAL(mutex_destroy)(mutex);
}

/* Trying costs more than looking, but misses no thread that comes at the same moment. */
INTERPOSE(mutex_lock, "2.2.5")(pthread_mutex_t *mutex) {
    Region *region = PEEK(process_page.region);
    if (unlikely(!glibc.mutex_lock || (region && (READ(mutex->__data.__lock) || contention_was_seen(region, mutex)))))
        return interposed_lock_carefully(mutex);
    return glibc.mutex_lock(mutex);
}

ALSO_AS(mutex_timedlock, "2.34");
INTERPOSE(mutex_timedlock, "2.2.5")(pthread_mutex_t *mutex, const struct timespec *until) {
    LOCK_IF_BUSY(mutex, WIRE_MUTEX, is_anothers(mutex), REAL(mutex_timedlock)(mutex, until));
}

ALSO_AS(mutex_clocklock, "2.34");
INTERPOSE(mutex_clocklock, "2.30")(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *until) {
    LOCK_IF_BUSY(mutex, WIRE_MUTEX, is_anothers(mutex), REAL(mutex_clocklock)(mutex, clock, until));
}

INTERPOSE(mutex_unlock, "2.2.5")(pthread_mutex_t *mutex) {
    if (unlikely(!glibc.mutex_unlock || uses_followed || (unsigned)READ(mutex->__data.__lock) > 1))
        return interposed_unlock_carefully(mutex);
    return glibc.mutex_unlock(mutex);
}

ALSO_AS(rwlock_init, "2.34");
INTERPOSE(rwlock_init, "2.2.5")(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes) {
    forget(lock);
    return REAL(rwlock_init)(lock, attributes);
}

ALSO_AS(rwlock_destroy, "2.34");
INTERPOSE(rwlock_destroy, "2.2.5")(pthread_rwlock_t *lock) {
    forget(lock);
    return REAL(rwlock_destroy)(lock);
}

ALSO_AS(rwlock_rdlock, "2.34");
INTERPOSE(rwlock_rdlock, "2.2.5")(pthread_rwlock_t *lock) {
    Region *region = note_taking(lock, WIRE_RWLOCK, lock);
    if (!region)
        return REAL(rwlock_rdlock)(lock);
    LOCK_AFTER_TRY(lock, WIRE_RWLOCK, try_to_read(region, lock), REAL(rwlock_rdlock)(lock));
}

ALSO_AS(rwlock_wrlock, "2.34");
INTERPOSE(rwlock_wrlock, "2.2.5")(pthread_rwlock_t *lock) {
    if (!note_taking(lock, WIRE_RWLOCK, lock))
        return REAL(rwlock_wrlock)(lock);
    LOCK_AFTER_TRY(lock, WIRE_RWLOCK, REAL(rwlock_trywrlock)(lock), REAL(rwlock_wrlock)(lock));
}

ALSO_AS(rwlock_timedrdlock, "2.34");
INTERPOSE(rwlock_timedrdlock, "2.2.5")(pthread_rwlock_t *lock, const struct timespec *until) {
    LOCK_IF_BUSY(lock, WIRE_RWLOCK, has_writer(lock), REAL(rwlock_timedrdlock)(lock, until));
}

ALSO_AS(rwlock_clockrdlock, "2.34");
INTERPOSE(rwlock_clockrdlock, "2.30")(pthread_rwlock_t *lock, clockid_t clock, const struct timespec *until) {
    LOCK_IF_BUSY(lock, WIRE_RWLOCK, has_writer(lock), REAL(rwlock_clockrdlock)(lock, clock, until));
}

ALSO_AS(rwlock_timedwrlock, "2.34");
INTERPOSE(rwlock_timedwrlock, "2.2.5")(pthread_rwlock_t *lock, const struct timespec *until) {
    LOCK_IF_BUSY(lock, WIRE_RWLOCK, has_writer(lock) || readers_of(lock), REAL(rwlock_timedwrlock)(lock, until));
}

ALSO_AS(rwlock_clockwrlock, "2.34");
INTERPOSE(rwlock_clockwrlock, "2.30")(pthread_rwlock_t *lock, clockid_t clock, const struct timespec *until) {
    LOCK_IF_BUSY(lock, WIRE_RWLOCK, has_writer(lock) || readers_of(lock), REAL(rwlock_clockwrlock)(lock, clock, until));
}

ALSO_AS(rwlock_unlock, "2.34");
INTERPOSE(rwlock_unlock, "2.2.5")(pthread_rwlock_t *lock) {
    note_release(lock, !has_writer(lock) && readers_of(lock) > 1);
    return note_released(lock, REAL(rwlock_unlock)(lock));
}

INTERPOSE(cond_init, "2.3.2")(pthread_cond_t *condition, const pthread_condattr_t *attributes) {
    forget(condition);
    return REAL(cond_init)(condition, attributes);
}

INTERPOSE(cond_destroy, "2.3.2")(pthread_cond_t *condition) {
    forget(condition);
    return REAL(cond_destroy)(condition);
}

/* Waiting for a condition also lets go of its mutex. */
#define AWAIT(condition, mutex, call)                   \
    if (!note_taking(condition, WIRE_CONDITION, mutex)) \
        return (call);                                  \
    note_mutex_release(mutex);                          \
    RETURN_AFTER_WAIT(condition, WIRE_CONDITION, mutex, call)

INTERPOSE(cond_wait, "2.3.2")(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    AWAIT(condition, mutex, REAL(cond_wait)(condition, mutex));
}

INTERPOSE(cond_timedwait, "2.3.2")(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until) {
    AWAIT(condition, mutex, REAL(cond_timedwait)(condition, mutex, until));
}

ALSO_AS(cond_clockwait, "2.34");
INTERPOSE(cond_clockwait, "2.30")
(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *until) {
    AWAIT(condition, mutex, REAL(cond_clockwait)(condition, mutex, clock, until));
}

INTERPOSE(cond_signal, "2.3.2")(pthread_cond_t *condition) {
    note_release(condition, false);
    return REAL(cond_signal)(condition);
}

INTERPOSE(cond_broadcast, "2.3.2")(pthread_cond_t *condition) {
    note_release(condition, false);
    return REAL(cond_broadcast)(condition);
}
