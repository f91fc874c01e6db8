/* A branch that goes one way 9 times in 10, an indirect call with two targets, and a function that never runs.
 * The first argument is the number of rounds. The tests know the lines' numbers. */
#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) static void often(void) { sink++; }
__attribute__((noinline)) static void seldom(void) { sink--; }
__attribute__((noinline)) static void never(void) { sink = 0; }

static void (*volatile actions[])(void) = {seldom, often, often, often, never};

__attribute__((noinline)) static void step(long round) {
    if (round % 10)
        often();
    else
        sink += 2;
    actions[round % 4]();
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? atol(argv[1]) : 1000;
    for (long round = 0; round < rounds; round++)
        step(round);
    return 0;
}
