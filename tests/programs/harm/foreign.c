/* For other C libraries and word sizes. Waits on a condition by a clock that only the newer pthread_cond_* know, spends
 * 100 ms in burn(), and prints "ok". */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

__attribute__((noinline)) void burn(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

int main(void) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_cond_t condition;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    if (pthread_mutex_lock(&mutex) || pthread_cond_init(&condition, &attributes) ||
        pthread_cond_timedwait(&condition, &mutex, &(struct timespec){0}) != ETIMEDOUT)
        return 1;
    burn();
    return puts("ok") < 0;
}
