// exit: 0
// edge: on_first first_leaf 60000
// edge: on_second second_leaf 60000
// edge: middle leaf 1200000
// edge: main middle 1200000
/* Two timers interrupt the hooks and each other's handlers, one of which runs on a signal stack above main's frame. */
#include "case.h"

#include <signal.h>
#include <time.h>

enum { TICKS = 1000, CALLS_PER_TICK = 60 };

static volatile int firsts, seconds;
static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void middle(void) { leaf(); }
OUTLINED void first_leaf(void) { work++; }
OUTLINED void second_leaf(void) { work++; }

OUTLINED void on_first(int number) {
    for (int i = 0; i < CALLS_PER_TICK; i++)
        first_leaf();
    if (++firsts == TICKS)
        signal(number, SIG_IGN);
}

OUTLINED void on_second(int number) {
    for (int i = 0; i < CALLS_PER_TICK; i++)
        second_leaf();
    if (++seconds == TICKS)
        signal(number, SIG_IGN);
}

OUTLINED void tick_every(long ns, int number, struct sigaction action) {
    timer_t timer;
    sigaction(number, &action, NULL);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, ns}, {0, ns}}, NULL);
}

int main(void) {
    char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    tick_every(47000, SIGUSR1, (struct sigaction){.sa_handler = on_first});
    tick_every(53000, SIGUSR2, (struct sigaction){.sa_handler = on_second, .sa_flags = SA_ONSTACK});
    for (int i = 0; i < 10 * HOT; i++)
        middle();
    while (firsts < TICKS || seconds < TICKS) {
    }
}
