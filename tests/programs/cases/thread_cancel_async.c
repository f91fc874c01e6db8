// flags: -pthread
// exit: 0
// stack: worker 40
// edge: worker cleanup 40
// edge: cleanup tidy 40
/* A thread is cancelled at any instruction, mostly one in a hook, and its lane passes to the next. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t ready;
static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void middle(void) { leaf(); }
OUTLINED void tidy(void *unused) { work += !unused; }
OUTLINED void cleanup(void *value) { tidy(value); }

OUTLINED void *worker(void *unused) {
    pthread_cleanup_push(cleanup, NULL);
    sem_post(&ready);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        middle();
    pthread_cleanup_pop(0);
    return unused;
}

int main(void) {
    sem_init(&ready, 0, 0);
    for (int i = 0; i < 40; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, NULL);
        sem_wait(&ready);
        usleep(300);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
}
