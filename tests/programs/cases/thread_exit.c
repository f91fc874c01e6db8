// flags: -pthread
// exit: 0
// calls: worker 20
// calls: descend 100
// calls: quit 20
// edge: worker descend 20
// edge: descend descend 80
// edge: descend quit 20
/* Threads end by pthread_exit seven frames deep; none of those frames returns. */
#include <pthread.h>

static _Atomic long workers, descents, quits;

__attribute__((noinline)) static void quit(void) {
    quits++;
    pthread_exit(NULL);
}

__attribute__((noinline)) static void descend(int left) {
    descents++;
    if (left > 1)
        descend(left - 1);
    else if (left == 1)
        quit();
}

__attribute__((noinline)) static void *worker(void *arg) {
    workers++;
    descend(5);
    return arg;
}

int main(void) {
    for (int i = 0; i < 20; i++) {
        pthread_t thread;

        if (pthread_create(&thread, NULL, worker, NULL) != 0)
            return 2;
        pthread_join(thread, NULL);
    }
    return !(workers == 20 && descents == 100 && quits == 20);
}
