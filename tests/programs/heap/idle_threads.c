/* Threads that each use a little memory in turn, and all stay. Build with -fno-builtin. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t done;

static void *serve(void *unused) {
    free(malloc(10000));
    sem_post(&done);
    pause();
    return unused;
}

int main(void) {
    sem_init(&done, 0, 0);
    for (int i = 0; i < 50; i++) {
        pthread_create(&(pthread_t){0}, NULL, serve, NULL);
        sem_wait(&done);
    }
}
