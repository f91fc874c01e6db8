/* Seven functions that do the same work in all, in calls of about 20 ns to 20 ms. Prints what a call of each took.
 * The work is a chain of multiplications, whose speed depends on little but the processor's clock. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define UNHOOKED __attribute__((no_instrument_function, always_inline)) static inline

enum { STEPS_PER_TURN = 20000000 };

static unsigned long state = 3;

UNHOOKED void work(long steps) {
    unsigned long x = state;
    for (long i = 0; i < steps; i += 4)
        __asm__ volatile("imul %0, %0; imul %0, %0; imul %0, %0; imul %0, %0" : "+r"(x));
    state = x;
}

UNHOOKED double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#define ALL(each) each(20) each(200) each(2000) each(20000) each(200000) each(2000000) each(20000000)

#define DEFINE(steps)                                                  \
    __attribute__((noinline)) void steps_##steps(void) { work(steps); } \
    static double ns_##steps;
ALL(DEFINE)

#define TAKE_TURN(steps)                                       \
    ns_##steps -= now_ns();                                    \
    for (long call = 0; call < STEPS_PER_TURN / (steps); call++) \
        steps_##steps();                                       \
    ns_##steps += now_ns();

#define PRINT(steps) printf("steps_%d %.1f\n", steps, ns_##steps / turns / STEPS_PER_TURN * (steps));

int main(int argc, char **argv) {
    int turns = argc > 1 ? atoi(argv[1]) : 20;
    for (int turn = 0; turn < turns; turn++) {
        ALL(TAKE_TURN)
    }
    ALL(PRINT)
}
