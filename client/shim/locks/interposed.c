/* Stands in for glibc's mutexes, rwlocks and condition variables, in the shared library alone. A lock that is free
 * costs a look at one table. glibc does all the locking; its inner fields are only read, to tell whether to measure.
 *
 * The symbols have glibc's versions but are no default, so a program binds to them when it runs and not when it is
 * linked. profd knows these functions in a sample by their prefix. */
#include "client/shim/locks/contention.h"
#include "client/shim/locks/origins.h"
#include "client/shim/process.h"
#include "client/shim/visit.h"

#include <errno.h>
#include <pthread.h>
#include <sys/single_threaded.h>

#define EACH_OF_GLIBC(X)                                                                                           \
    X(mutex_init)                                                                                                  \
    X(mutex_destroy) X(mutex_lock) X(mutex_trylock) X(mutex_timedlock) X(mutex_clocklock) X(mutex_unlock)          \
        X(rwlock_init) X(rwlock_destroy) X(rwlock_rdlock) X(rwlock_tryrdlock) X(rwlock_timedrdlock)                \
            X(rwlock_clockrdlock) X(rwlock_wrlock) X(rwlock_trywrlock) X(rwlock_timedwrlock) X(rwlock_clockwrlock) \
                X(rwlock_unlock) X(cond_init) X(cond_destroy) X(cond_wait) X(cond_timedwait) X(cond_clockwait)     \
                    X(cond_signal) X(cond_broadcast)

#define DECLARE(name) __typeof__(pthread_##name) *(name);
static struct { EACH_OF_GLIBC(DECLARE) } glibc;

/* Another library's constructor may need one before this has run. */
__attribute__((constructor, cold)) static void find_glibc(void) {
    int saved_errno = errno;
#define FIND(name) glibc.name = (__typeof__(glibc.name))system_find_next("pthread_" #name);
    EACH_OF_GLIBC(FIND)
    errno = saved_errno;
}

#define REAL(name) (likely(glibc.name) ? glibc.name : (find_glibc(), glibc.name))

#define ALSO_AS(name, version) __asm__(".symver interposed_" #name ", pthread_" #name "@GLIBC_" version)
#define INTERPOSE(name, version) \
    ALSO_AS(name, version);      \
    __attribute__((visibility("default"))) int interposed_##name

/* The rest are macros, since they must see the frame of the function that the program called. */
#define NOTE_ORIGIN(region, lock, how)        \
    if (unlikely(origins_lack(region, lock))) \
    origins_add(region, lock, (uintptr_t)__builtin_return_address(0), how)

#define RETURN_AFTER_WAIT(lock, kind, call)                          \
    do {                                                             \
        Hook hook = HOOK_HERE;                                       \
        Contention contention = contention_begin(lock, kind, &hook); \
        int outcome = (call);                                        \
        contention_end(&contention);                                 \
        return outcome;                                              \
    } while (0)

#define NOTE_RELEASE(region, lock)                        \
    if (unlikely(contention_has_waiters(region, lock))) { \
        Hook hook = HOOK_HERE;                            \
        contention_note_release(lock, &hook);             \
    }

/* Where a first try would change what the call returns, the lock is only looked at. */
#define LOCK_IF_BUSY(lock, kind, is_busy, call)       \
    Region *region = PEEK(process_page.region);       \
    if (!region)                                      \
        return (call);                                \
    NOTE_ORIGIN(region, lock, WIRE_LOCK_FIRST_TAKEN); \
    if (likely(!(is_busy)))                           \
        return (call);                                \
    RETURN_AFTER_WAIT(lock, kind, call)

#define LOCK_AFTER_TRY(lock, kind, try, call)         \
    Region *region = PEEK(process_page.region);       \
    if (!region)                                      \
        return (call);                                \
    NOTE_ORIGIN(region, lock, WIRE_LOCK_FIRST_TAKEN); \
    int tried = (try);                                \
    if (likely(tried != EBUSY))                       \
        return tried;                                 \
    RETURN_AFTER_WAIT(lock, kind, call)

static void note_made(const void *lock, uintptr_t site) {
    Region *region = PEEK(process_page.region);
    if (!region)
        return;
    origins_remove(region, lock);
    if (site)
        origins_add(region, lock, site, WIRE_LOCK_MADE);
}

#define MADE_HERE(lock) note_made(lock, (uintptr_t)__builtin_return_address(0))
#define GONE(lock) note_made(lock, 0)
#define READ(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

enum { ROBUST_OR_PRIORITISED = 0x70, READER_SHIFT = 3 };

static bool is_anothers(const pthread_mutex_t *mutex) {
    return READ(mutex->__data.__lock) && (uint32_t)READ(mutex->__data.__owner) != thread_door.lane->tid;
}

static bool has_writer(const pthread_rwlock_t *lock) { return READ(lock->__data.__cur_writer); }
static unsigned readers_of(const pthread_rwlock_t *lock) { return READ(lock->__data.__readers) >> READER_SHIFT; }

/* In a process with one thread glibc locks without an atomic instruction, but does not try so. */
static inline int try_mutex(pthread_mutex_t *mutex) {
    if (unlikely(__libc_single_threaded || (READ(mutex->__data.__kind) & ROBUST_OR_PRIORITISED)))
        return is_anothers(mutex) ? EBUSY : REAL(mutex_lock)(mutex);
    return REAL(mutex_trylock)(mutex);
}

INTERPOSE(mutex_init, "2.2.5")(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes) {
    MADE_HERE(mutex);
    return REAL(mutex_init)(mutex, attributes);
}

INTERPOSE(mutex_destroy, "2.2.5")(pthread_mutex_t *mutex) {
    GONE(mutex);
    return REAL(mutex_destroy)(mutex);
}

INTERPOSE(mutex_lock, "2.2.5")(pthread_mutex_t *mutex) {
    LOCK_AFTER_TRY(mutex, WIRE_MUTEX, try_mutex(mutex), REAL(mutex_lock)(mutex));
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
    Region *region = PEEK(process_page.region);
    if (region && unlikely((unsigned)READ(mutex->__data.__lock) > 1)) {
        NOTE_RELEASE(region, mutex)
    }
    return REAL(mutex_unlock)(mutex);
}

ALSO_AS(rwlock_init, "2.34");
INTERPOSE(rwlock_init, "2.2.5")(pthread_rwlock_t *lock, const pthread_rwlockattr_t *attributes) {
    MADE_HERE(lock);
    return REAL(rwlock_init)(lock, attributes);
}

ALSO_AS(rwlock_destroy, "2.34");
INTERPOSE(rwlock_destroy, "2.2.5")(pthread_rwlock_t *lock) {
    GONE(lock);
    return REAL(rwlock_destroy)(lock);
}

ALSO_AS(rwlock_rdlock, "2.34");
INTERPOSE(rwlock_rdlock, "2.2.5")(pthread_rwlock_t *lock) {
    LOCK_AFTER_TRY(lock, WIRE_RWLOCK, REAL(rwlock_tryrdlock)(lock), REAL(rwlock_rdlock)(lock));
}

ALSO_AS(rwlock_wrlock, "2.34");
INTERPOSE(rwlock_wrlock, "2.2.5")(pthread_rwlock_t *lock) {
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

/* Of several readers, the last is the one that kept a writer waiting. */
ALSO_AS(rwlock_unlock, "2.34");
INTERPOSE(rwlock_unlock, "2.2.5")(pthread_rwlock_t *lock) {
    Region *region = PEEK(process_page.region);
    if (region && (has_writer(lock) || readers_of(lock) <= 1)) {
        NOTE_RELEASE(region, lock)
    }
    return REAL(rwlock_unlock)(lock);
}

INTERPOSE(cond_init, "2.3.2")(pthread_cond_t *condition, const pthread_condattr_t *attributes) {
    MADE_HERE(condition);
    return REAL(cond_init)(condition, attributes);
}

INTERPOSE(cond_destroy, "2.3.2")(pthread_cond_t *condition) {
    GONE(condition);
    return REAL(cond_destroy)(condition);
}

/* Waiting for a condition also lets go of its mutex. */
#define AWAIT(condition, mutex, call)                      \
    Region *region = PEEK(process_page.region);            \
    if (!region)                                           \
        return (call);                                     \
    NOTE_ORIGIN(region, condition, WIRE_LOCK_FIRST_TAKEN); \
    NOTE_RELEASE(region, mutex)                            \
    RETURN_AFTER_WAIT(condition, WIRE_CONDITION, call)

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
    Region *region = PEEK(process_page.region);
    if (region) {
        NOTE_RELEASE(region, condition)
    }
    return REAL(cond_signal)(condition);
}

INTERPOSE(cond_broadcast, "2.3.2")(pthread_cond_t *condition) {
    Region *region = PEEK(process_page.region);
    if (region) {
        NOTE_RELEASE(region, condition)
    }
    return REAL(cond_broadcast)(condition);
}
