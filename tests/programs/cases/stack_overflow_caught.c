// flags: -pthread
// exit: 0
// calls: on_fault 60
// edge: on_fault in_handler 60
// edge: driver plunge 60
// edge: driver landed 60
// stack: driver;landed 60
/* The stack runs out, mostly inside a hook, and the handler jumps back from its signal stack. */
#include "case.h"

#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf landing;
static volatile long work = 1;

OUTLINED void in_handler(void) { work++; }
OUTLINED void landed(void) { work++; }

OUTLINED void on_fault(int number) {
    in_handler();
    siglongjmp(landing, number);
}

OUTLINED void plunge(void) {
    if (work)
        plunge();
    work++;
}

OUTLINED void *driver(void *unused) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (volatile int round = 0; round < 60; round++) {
        *(volatile char *)alloca(16) = 0;
        if (sigsetjmp(landing, 1) == 0)
            plunge();
        landed();
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_create(&thread, &attributes, driver, NULL);
    pthread_join(thread, NULL);
}
