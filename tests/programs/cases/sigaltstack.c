// exit: 0
// calls: trip 200
// calls: on_signal 200
// calls: in_handler 200
// calls: after 200
// edge: driver trip 200
// edge: trip on_signal 200
// edge: on_signal in_handler 200
// edge: trip after 200
/* A handler runs on an alternate stack, first below and then above the frames it
 * interrupts. The jump upwards looks like a longjmp, but those frames are alive. */
#include <signal.h>
#include <stddef.h>

enum { STACK_SIZE = 1 << 17 };

static volatile long handled, afters;

__attribute__((noinline)) static void in_handler(void) { handled++; }
__attribute__((noinline)) static void after(void) { afters++; }

__attribute__((noinline)) static void on_signal(int sig) {
    if (sig == SIGUSR1)
        in_handler();
}

__attribute__((noinline)) static void trip(void) {
    raise(SIGUSR1);
    after();
}

__attribute__((noinline)) static int driver(char *memory) {
    stack_t stack = {.ss_sp = memory, .ss_size = STACK_SIZE};

    if (sigaltstack(&stack, NULL) != 0)
        return 0;
    for (int i = 0; i < 100; i++)
        trip();
    stack.ss_flags = SS_DISABLE;
    return sigaltstack(&stack, NULL) == 0;
}

int main(void) {
    static char below[STACK_SIZE];
    char above[STACK_SIZE];
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};

    sigaction(SIGUSR1, &action, NULL);
    if (!driver(below) || !driver(above))
        return 2;
    return !(handled == 200 && afters == 200);
}
