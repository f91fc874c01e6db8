/* As calls.c, in as many threads as the first argument says, which share nothing. Prints the cost of one call. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 10000000, MOST_THREADS = 64 };

static _Thread_local volatile unsigned long sink;

__attribute__((noinline)) void leaf(unsigned long i) { sink += i; }
__attribute__((noinline)) void other(unsigned long i) { sink ^= i; }

__attribute__((noinline)) void mid(unsigned long i) {
    leaf(i);
    other(i);
    leaf(i + 1);
    sink++;
}

static void *run(void *ns) {
    struct timespec used;
    for (long i = 0; i < ROUNDS; i++)
        mid(i);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    *(double *)ns = (double)used.tv_sec * 1e9 + (double)used.tv_nsec;
    return NULL;
}

int main(int argc, char **argv) {
    int count = argc > 1 ? atoi(argv[1]) % MOST_THREADS : 2;
    pthread_t threads[MOST_THREADS];
    double ns[MOST_THREADS], all = 0;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, &ns[i]);
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        all += ns[i];
    }
    printf("%.2f ns/call\n", all / count / (4.0 * ROUNDS));
}
