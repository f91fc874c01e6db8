// flags: -pthread
// exit: 0
// calls: task 1
// calls: step 100
// edge: step yield 100
// calls: leaf 99
// edge: resume back 100
/* A coroutine is resumed by two threads in turn. Neither knows the calls that the other left open, so only the counts
 * of functions are exact, and not every caller. */
#include "case.h"

#include <pthread.h>
#include <semaphore.h>
#include <ucontext.h>

static ucontext_t scheduler, context;
static sem_t turns[2];
static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void back(void) { work++; }
OUTLINED void yield(void) { swapcontext(&context, &scheduler); }

OUTLINED void step(void) {
    yield();
    leaf();
}

OUTLINED void task(void) {
    for (;;)
        step();
}

OUTLINED void resume(void) {
    swapcontext(&scheduler, &context);
    back();
}

OUTLINED void *worker(void *turn) {
    for (int i = 0; i < 50; i++) {
        sem_wait(turn);
        resume();
        sem_post(&turns[turn == turns]);
    }
    return NULL;
}

int main(void) {
    static char stack[1 << 16];
    pthread_t thread;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&context, task, 0);
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    pthread_create(&thread, NULL, worker, &turns[1]);
    worker(&turns[0]);
    return pthread_join(thread, NULL);
}
