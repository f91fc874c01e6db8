// flags: -pthread
// exit: 0
// calls: worker 64
// calls: leaf 128000
// edge: worker leaf 128000
/* 64 threads, all alive at once, enter the same function concurrently. */
#include <pthread.h>

enum { THREADS = 64, CALLS = 2000 };

static pthread_barrier_t start;
static _Atomic long workers, leaves;

__attribute__((noinline)) static void leaf(void) { leaves++; }

__attribute__((noinline)) static void *worker(void *arg) {
    workers++;
    pthread_barrier_wait(&start);
    for (int i = 0; i < CALLS; i++)
        leaf();
    return arg;
}

int main(void) {
    pthread_t threads[THREADS];

    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, worker, NULL) != 0)
            return 2;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return !(workers == THREADS && leaves == THREADS * CALLS);
}
