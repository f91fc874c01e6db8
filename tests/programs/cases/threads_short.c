// flags: -pthread
// exit: 0
// calls: worker 5000
// calls: leaf 15000
// edge: worker leaf 15000
/* 5,000 brief threads: per-thread buffers must be drained and then reused. */
#include <pthread.h>

enum { THREADS = 5000, BATCH = 10 };

static _Atomic long workers, leaves;

__attribute__((noinline)) static void leaf(void) { leaves++; }

__attribute__((noinline)) static void *worker(void *arg) {
    workers++;
    for (int i = 0; i < 3; i++)
        leaf();
    return arg;
}

int main(void) {
    pthread_t threads[BATCH];

    for (int done = 0; done < THREADS; done += BATCH) {
        for (int i = 0; i < BATCH; i++)
            if (pthread_create(&threads[i], NULL, worker, NULL) != 0)
                return 2;
        for (int i = 0; i < BATCH; i++)
            pthread_join(threads[i], NULL);
    }
    return !(workers == THREADS && leaves == 3 * THREADS);
}
