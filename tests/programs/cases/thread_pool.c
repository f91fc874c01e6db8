// flags: -pthread
// exit: 0
// calls: worker 8
// edge: worker odd_job 500
// edge: worker even_job 500
// edge: odd_job leaf 500000
// edge: even_job leaf 250000
/* The workers of a pool are still waiting for more when the process exits. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum { WORKERS = 8, JOBS = 1000 };

static _Atomic int next_job;
static sem_t idle;
static _Thread_local volatile long work;

OUTLINED void leaf(void) { work++; }

OUTLINED void odd_job(void) {
    for (int i = 0; i < 1000; i++)
        leaf();
}

OUTLINED void even_job(void) {
    for (int i = 0; i < 500; i++)
        leaf();
}

OUTLINED void *worker(void *unused) {
    for (int job; (job = next_job++) < JOBS;)
        (job % 2 ? odd_job : even_job)();
    sem_post(&idle);
    pause();
    return unused;
}

int main(void) {
    pthread_t thread;
    sem_init(&idle, 0, 0);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, worker, NULL);
    for (int i = 0; i < WORKERS; i++)
        sem_wait(&idle);
}
