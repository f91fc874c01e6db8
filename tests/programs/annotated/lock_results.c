/* Prints what the locks return in their odd cases, which must not depend on the shim. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define SHOW(call) (errno = 77, result = (call), printf("%s: %d, errno %d\n", #call, result, errno))

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, robust;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static long total;

void *die_holding(void *unused) {
    pthread_mutex_lock(&robust);
    return unused;
}

void unlock(void *mutex) { pthread_mutex_unlock(mutex); }

void *wait_forever(void *unused) {
    pthread_mutex_lock(&plain);
    pthread_cleanup_push(unlock, &plain);
    while (!unused)
        pthread_cond_wait(&never, &plain);
    pthread_cleanup_pop(1);
    return unused;
}

void *add(void *unused) {
    for (int i = 0; i < 200000; i++) {
        pthread_mutex_lock(&plain);
        total++;
        pthread_mutex_unlock(&plain);
    }
    return unused;
}

void odd_cases(void) {
    int result;
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP,
                    recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
    struct timespec past = {1, 0}, invalid = {1, -1};
    SHOW(pthread_mutex_lock(&checked));
    SHOW(pthread_mutex_lock(&checked));
    SHOW(pthread_cond_timedwait(&never, &checked, &past));
    SHOW(pthread_cond_clockwait(&never, &checked, CLOCK_MONOTONIC, &invalid));
    SHOW(pthread_mutex_unlock(&checked));
    SHOW(pthread_mutex_unlock(&checked));
    SHOW(pthread_mutex_lock(&recursive) + pthread_mutex_lock(&recursive) + pthread_mutex_destroy(&recursive));
    SHOW(pthread_mutex_clocklock(&plain, CLOCK_BOOTTIME, &past));
    SHOW(pthread_mutex_lock(&plain) + pthread_mutex_timedlock(&plain, &past) + pthread_mutex_unlock(&plain));
    SHOW(pthread_rwlock_timedrdlock(&shared, &invalid));
    SHOW(pthread_rwlock_wrlock(&shared));
    SHOW(pthread_rwlock_rdlock(&shared));
    SHOW(pthread_rwlock_clockwrlock(&shared, CLOCK_MONOTONIC, &past));
}

int main(void) {
    int result;
    odd_cases();
    pthread_t threads[4];
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_create(threads, NULL, die_holding, NULL);
    pthread_join(*threads, NULL);
    SHOW(pthread_mutex_lock(&robust));
    SHOW(pthread_mutex_unlock(&robust));
    SHOW(pthread_mutex_lock(&robust));
    odd_cases();
    pthread_create(threads, NULL, wait_forever, NULL);
    usleep(20000);
    pthread_cancel(*threads);
    pthread_join(*threads, NULL);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, add, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", total);
}
