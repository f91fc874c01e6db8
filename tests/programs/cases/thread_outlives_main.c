// flags: -pthread
// exit: 0
// edge: main leave 1
// stack: worker;leaf 120000
// stack: at_end;leaf 1
/* The main thread ends first, before the other has made a call. The last thread runs the exit handlers. */
#include "case.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_t first;
static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void at_end(void) { leaf(); }
OUTLINED void leave(void) { pthread_exit(NULL); }

OUTLINED void worker(void) {
    for (int i = 0; i < HOT; i++)
        leaf();
}

UNHOOKED void *wait_for_main(void *unused) {
    pthread_join(first, NULL);
    worker();
    return unused;
}

int main(void) {
    pthread_t thread;
    first = pthread_self();
    atexit(at_end);
    pthread_create(&thread, NULL, wait_for_main, NULL);
    leave();
}
