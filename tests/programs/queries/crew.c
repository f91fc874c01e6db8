/* Two named threads and a forked child call the same functions, each a different number of times. */
#define _GNU_SOURCE
#include "../cases/case.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long work;

OUTLINED void step(void) { work++; }

OUTLINED void walk(int steps) {
    for (int i = 0; i < steps; i++)
        step();
    work++;
}

OUTLINED void *reader(void *unused) {
    pthread_setname_np(pthread_self(), "crew-reader");
    walk(10);
    step();
    return unused;
}

OUTLINED void *writer(void *unused) {
    pthread_setname_np(pthread_self(), "crew-writer");
    walk(200);
    return unused;
}

int main(void) {
    pid_t child = fork();
    if (child == 0) {
        walk(3000);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, reader, NULL);
    pthread_create(&threads[1], NULL, writer, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}
