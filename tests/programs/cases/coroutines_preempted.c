// exit: 0
// calls: red_leaf 2400000
// calls: blue_leaf 2400000
// calls: finish 1
/* A timer's handler switches between two stacks, mostly from inside a hook. Counts are exact, but not every caller. */
#include "case.h"

#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <ucontext.h>

static ucontext_t home, contexts[2];
static volatile int current, finished[2];
static volatile long work;

OUTLINED void red_leaf(void) { work++; }
OUTLINED void blue_leaf(void) { work++; }
OUTLINED void finish(void) { work++; }

OUTLINED void on_tick(int number) {
    current ^= number == SIGALRM;
    swapcontext(&contexts[!current], &contexts[current]);
}

UNHOOKED void await_the_other(int self) {
    finished[self] = 1;
    while (!finished[!self]) {
    }
    signal(SIGALRM, SIG_IGN);
}

/* swapcontext() sets the mask before it changes stacks, so a context must not begin with the signal allowed. */
UNHOOKED void allow_ticks(void) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

OUTLINED void red(void) {
    allow_ticks();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (int i = 0; i < 20 * HOT; i++)
        red_leaf();
    await_the_other(0);
}

OUTLINED void blue(void) {
    allow_ticks();
    for (int i = 0; i < 20 * HOT; i++)
        blue_leaf();
    await_the_other(1);
}

int main(void) {
    static char stacks[2][1 << 16];
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL);
    for (volatile int i = 0; i < 2; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        sigaddset(&contexts[i].uc_sigmask, SIGALRM);
        contexts[i].uc_link = &home;
        makecontext(&contexts[i], i ? blue : red, 0);
    }
    swapcontext(&home, &contexts[0]);
    finish();
}
