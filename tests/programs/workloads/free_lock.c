/* Prints the nanoseconds that it takes to lock and unlock a mutex that no other thread wants. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 20000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* In a thread, since glibc locks more cheaply while a process has never had one. */
static void *measure(void *unused) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.2f\n", ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / ROUNDS);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, measure, NULL);
    return pthread_join(thread, NULL);
}
