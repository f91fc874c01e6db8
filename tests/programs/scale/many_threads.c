/* usage: many_threads WAVES THREADS. All the threads of a wave are alive at once. */
#include "../cases/case.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_barrier_t all_alive;
static _Thread_local volatile long work;

OUTLINED void leaf(void) { work++; }

OUTLINED void *worker(void *unused) {
    pthread_barrier_wait(&all_alive);
    for (int i = 0; i < 100; i++)
        leaf();
    return unused;
}

int main(int argc, char **argv) {
    static pthread_t threads[1000];
    if (argc != 3)
        return 2;
    int waves = atoi(argv[1]), count = atoi(argv[2]);
    pthread_barrier_init(&all_alive, NULL, count);
    for (int wave = 0; wave < waves; wave++) {
        for (int i = 0; i < count; i++)
            if (pthread_create(&threads[i], NULL, worker, NULL) != 0)
                return 1;
        for (int i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
    }
}
