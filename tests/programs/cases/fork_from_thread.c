// flags: -pthread
// exit: 0
// calls: forker 1
// edge: forker split 120000
// stack: forker;split;leaf 120000
// stack: forker;leaf 1200000
// stack: late_thread;leaf 10
/* A thread forks within a counted call while another is busy. Each child returns from it, and starts a thread. */
#include "case.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int is_over, failures;
static _Thread_local volatile long work;

OUTLINED void leaf(void) { work++; }

OUTLINED void *late_thread(void *unused) {
    leaf();
    return unused;
}

OUTLINED pid_t split(int forks) {
    leaf();
    return forks ? fork() : 1;
}

OUTLINED void *forker(void *unused) {
    for (int round = 1, status; round <= HOT; round++) {
        int forks = round % (HOT / 10) == 0;
        if (split(forks) == 0) {
            pthread_t thread;
            for (int i = 0; i < HOT; i++)
                leaf();
            pthread_create(&thread, NULL, late_thread, NULL);
            _exit(pthread_join(thread, NULL));
        }
        failures += forks && (wait(&status) < 0 || status != 0);
    }
    is_over = 1;
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, forker, NULL);
    while (!is_over)
        leaf();
    pthread_join(thread, NULL);
    return failures;
}
