// exit: 0
// calls: main 1
// calls: on_tick 40
// edge: on_tick child_leaf 4000
// edge: main child_end 20
/* A handler that mostly interrupts a hook forks. Half of the children return into that hook. */
#include "case.h"

#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int ticks, is_child;
static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void child_leaf(void) { work++; }
OUTLINED void child_end(void) { _exit(0); }

OUTLINED void on_tick(int number) {
    ticks += number == SIGALRM;
    if (fork() != 0)
        return;
    for (int i = 0; i < 100; i++)
        child_leaf();
    if (ticks % 2)
        _exit(0);
    is_child = 1;
}

int main(void) {
    signal(SIGALRM, on_tick);
    for (int round = 0, status; round < 40; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 400}, NULL);
        while (ticks == round)
            leaf();
        if (is_child)
            child_end();
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
}
