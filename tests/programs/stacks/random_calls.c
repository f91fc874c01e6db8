/* Four functions call each other at random, from the seed in the argument. Each call prints its whole stack. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 150, DEEPEST = 24 };

static uint64_t state;
static char stack[8 + 2 * DEEPEST] = "main";

__attribute__((no_instrument_function)) static unsigned draw(unsigned choices) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % choices;
}

static void a(int depth), b(int depth), c(int depth), d(int depth);
static void (*const functions[])(int) = {a, a, a, b, b, b, c, c, d};

#define FUNCTION(name)                                          \
    __attribute__((noinline)) static void name(int depth) {     \
        stack[4 + 2 * depth] = ';';                             \
        stack[5 + 2 * depth] = #name[0];                        \
        printf("%.*s 1\n", 6 + 2 * depth, stack);               \
        if (depth + 1 < DEEPEST && draw(8))                     \
            functions[draw(9)](depth + 1);                      \
        if (depth + 1 < DEEPEST && !draw(5)) /* another site */ \
            functions[draw(9)](depth + 1);                      \
    }

FUNCTION(a)
FUNCTION(b)
FUNCTION(c)
FUNCTION(d)

int main(int argc, char **argv) {
    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    puts("main 1");
    for (int round = 0; round < ROUNDS; round++)
        functions[draw(9)](0);
}
