/* Ten functions at each of six levels, each of which calls all ten of the next: a million stacks end in the last. */
#include "../cases/case.h"

static volatile long work;

#define EACH(action, ...)                                                                                              \
    action(0, __VA_ARGS__) action(1, __VA_ARGS__) action(2, __VA_ARGS__) action(3, __VA_ARGS__) action(4, __VA_ARGS__) \
        action(5, __VA_ARGS__) action(6, __VA_ARGS__) action(7, __VA_ARGS__) action(8, __VA_ARGS__)                    \
            action(9, __VA_ARGS__)
#define DEFINE(digit, level, below) \
    OUTLINED void level##digit(void) { call_##below(); }
#define CALL(digit, level) level##digit();
#define LEVEL(level, below)    \
    EACH(DEFINE, level, below) \
    UNHOOKED void call_##level(void) { EACH(CALL, level) }

UNHOOKED void call_nothing(void) { work++; }

LEVEL(f, nothing)
LEVEL(e, f)
LEVEL(d, e)
LEVEL(c, d)
LEVEL(b, c)
LEVEL(a, b)

int main(void) { call_a(); }
