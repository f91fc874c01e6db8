// flags: -pthread
// exit: 0
// calls: on_fault 12
// edge: driver on_fault 0
// edge: driver landed 12
// stack: driver;landed 12
/* The stack runs out inside a timed function's hook, with thousands of counted calls between that and the innermost
 * timed call. The handler jumps back from its signal stack. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "case.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf landing;
static volatile long work = 1;
static char *stack_end;
static long last_bytes;

OUTLINED void landed(void) { work++; }
OUTLINED void near_the_end(void) { work += 2; }
OUTLINED void on_fault(int number) { siglongjmp(landing, number); }

OUTLINED void plunge(int is_endless) {
    if ((char *)__builtin_frame_address(0) - stack_end < last_bytes)
        near_the_end();
    if (is_endless)
        plunge(is_endless);
    work++;
}

OUTLINED void *driver(void *unused) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, (void **)&stack_end, &(size_t){0});
    for (int i = 0; i < 3000000; i++)
        plunge(0);
    for (last_bytes = 100; last_bytes <= 1200; last_bytes += 100) {
        if (sigsetjmp(landing, 1) == 0)
            plunge(1);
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
