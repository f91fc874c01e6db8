// flags: -pthread
// exit: 0
// edge: main once 1
// edge: main write_out 3
// edge: main first_module 1
// edge: main around_fork 3
// edge: main visit 3
// stack: on_timer;step 1
// stack: at_end;step 1
/* libc calls back while it holds its locks, from a thread of its own, and after main. */
#define _GNU_SOURCE
#include "case.h"

#include <link.h>
#include <pthread.h>
#include <search.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t fired;
static volatile long work;

OUTLINED void step(void) { work++; }
OUTLINED void once(void) { step(); }
OUTLINED void around_fork(void) { step(); }
OUTLINED void at_end(void) { step(); }
OUTLINED int first_module(struct dl_phdr_info *module, size_t size, void *unused) { return module && size && !unused; }
OUTLINED ssize_t write_out(void *unused, const char *text, size_t size) { return text && !unused ? (ssize_t)size : 0; }
OUTLINED void visit(const void *node, VISIT order, int depth) { work += node && order && depth; }

OUTLINED void on_timer(union sigval value) {
    step();
    sem_post(value.sival_ptr);
}

int main(void) {
    static pthread_once_t control = PTHREAD_ONCE_INIT;
    pthread_once(&control, once);
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_out});
    for (int i = 0; i < 3; i++) {
        fprintf(stream, "%d", i);
        fflush(stream);
    }
    dl_iterate_phdr(first_module, NULL);
    pthread_atfork(around_fork, around_fork, around_fork);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    void *root = NULL;
    tsearch("key", &root, (__compar_fn_t)strcmp);
    for (int i = 0; i < 3; i++)
        twalk(root, visit);

    timer_t timer;
    sem_init(&fired, 0, 0);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &fired};
    event.sigev_notify_function = on_timer;
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    sem_wait(&fired);
    return atexit(at_end);
}
