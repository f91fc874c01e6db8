/* Seven functions that do the same work in all, in calls of about 20 ns to 20 ms. The work is a chain of
 * multiplications, whose speed depends on little but the processor's clock.
 * Prints each one's median and 90th percentile. The long ones time themselves, and the short ones follow from them. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define UNHOOKED __attribute__((no_instrument_function, always_inline)) static inline

enum { TURNS = 20, STEPS_PER_TURN = 20000000 };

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

__attribute__((no_instrument_function)) static int compare(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

#define SHORT(each) each(20) each(200) each(2000)
#define LONG(each) each(20000) each(200000) each(2000000) each(20000000)

#define DEFINE_SHORT(steps) \
    __attribute__((noinline)) void steps_##steps(void) { work(steps); }
SHORT(DEFINE_SHORT)

#define DEFINE_LONG(steps)                                        \
    static double ns_##steps[TURNS * (STEPS_PER_TURN / (steps))]; \
    static size_t calls_##steps;                                  \
    __attribute__((noinline)) void steps_##steps(void) {          \
        double start = now_ns();                                  \
        work(steps);                                              \
        ns_##steps[calls_##steps++] = now_ns() - start;           \
    }
LONG(DEFINE_LONG)

#define TAKE_TURN(steps)                                         \
    for (long call = 0; call < STEPS_PER_TURN / (steps); call++) \
        steps_##steps();

#define PRINT_LONG(steps)                                                      \
    qsort(ns_##steps, calls_##steps, sizeof(double), compare);                 \
    printf("steps_%d %.1f %.1f\n", steps, ns_##steps[(calls_##steps - 1) / 2], \
           ns_##steps[(calls_##steps * 9 - 1) / 10]);

#define PRINT_SHORT(steps) printf("steps_%d %.1f\n", steps, ns_20000[calls_20000 / 2] / 20000 * (steps));

int main(void) {
    for (int turn = 0; turn < TURNS; turn++) {
        SHORT(TAKE_TURN) LONG(TAKE_TURN)
    }
    LONG(PRINT_LONG) SHORT(PRINT_SHORT)
}
