// exit: 0
// calls: on_tick 1000
// calls: in_handler 1000
// calls: leaf 400000
// edge: on_tick in_handler 1000
// edge: churn leaf 400000
/* A 20 kHz timer interrupts a loop that spends most of its time inside the hooks.
 * The handler is instrumented too, and switches itself off after 1,000 runs. */
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>
#include <unistd.h>

enum { TICKS = 1000, CALLS = 400000 };

static volatile sig_atomic_t ticks;
static volatile long leaves;

__attribute__((noinline)) static void leaf(void) { leaves++; }
__attribute__((noinline)) static void in_handler(void) { ticks++; }

__attribute__((noinline)) static void on_tick(int sig) {
    in_handler();
    if (ticks == TICKS)
        signal(sig, SIG_IGN);
}

__attribute__((noinline)) static void churn(void) {
    for (int i = 0; i < CALLS; i++)
        leaf();
}

int main(void) {
    const struct itimerval fast = {{0, 50}, {0, 50}}, off = {{0, 0}, {0, 0}};

    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &fast, NULL);
    churn();
    while (ticks < TICKS)
        usleep(1000);
    setitimer(ITIMER_REAL, &off, NULL);
    return !(ticks == TICKS && leaves == CALLS);
}
