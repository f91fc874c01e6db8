/* Every way to pass an argument or a result, past hooks that come before the prologue and after the epilogue.
 * Each kind is called often enough to be counted, and from enough depths that the tree keeps growing. */
#include <stdarg.h>
#include <stdlib.h>

#define OPAQUE __attribute__((noinline, used))
#define EIGHT(type) type a, type b, type c, type d, type e, type f, type g, type h
#define WEIGHED (a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h)

typedef double Four __attribute__((vector_size(32)));
typedef double Eight __attribute__((vector_size(64)));
typedef struct {
    long low, high;
} Pair;

static volatile long one = 1;

static void check(int holds) {
    if (!holds)
        abort();
}

OPAQUE long integers(EIGHT(long)) { return WEIGHED; }
OPAQUE double reals(EIGHT(double)) { return WEIGHED; }
OPAQUE long double extended(long double x) { return x / 4; }
OPAQUE Pair pair(long x) { return (Pair){x, -x}; }
__attribute__((target("avx"))) OPAQUE Four fours(EIGHT(Four)) { return WEIGHED; }
__attribute__((target("avx512f"))) OPAQUE Eight eights(EIGHT(Eight)) { return WEIGHED; }

OPAQUE double variadic(int count, ...) {
    va_list all;
    va_start(all, count);
    double first = va_arg(all, double), second = va_arg(all, double);
    va_end(all);
    return count + first - second;
}

/* It jumps through a register, with all the others taken. */
static double (*volatile target)(int, ...) = variadic;
OPAQUE double tail(int count, long b, long c, long d, long e, long f) {
    double (*callee)(int, ...) = target;
    __asm__("" : "+r"(callee)); /* or gcc 16 jumps through memory */
    return callee(count, b, c, d, e, f, 8.0, 2.0);
}

__attribute__((target("avx"))) OPAQUE void try_fours(void) {
    Four x = {1, 2, 3, (double)one * 4}, sum = fours(x, x, x, x, x, x, x, x);
    check(sum[0] == 36 && sum[3] == 144);
}

__attribute__((target("avx512f"))) OPAQUE void try_eights(void) {
    Eight x = {1, 2, 3, 4, 5, 6, 7, (double)one * 8}, sum = eights(x, x, x, x, x, x, x, x);
    check(sum[0] == 36 && sum[3] == 144 && sum[7] == 288);
}

OPAQUE void try_all(void) {
    long x = one;
    double y = (double)x;
    check(integers(x, x, x, x, x, x, x, x) == 36 && reals(y, y, y, y, y, y, y, y) == 36);
    check(extended(y) == 0.25L && pair(x).high == -1 && tail(1, x, x, x, x, x) == 7);
#ifndef __clang__
    OPAQUE long nested(long more) { return x + more; }
    check(nested(one) == 2);
#endif
    if (__builtin_cpu_supports("avx"))
        try_fours();
    if (__builtin_cpu_supports("avx512f"))
        try_eights();
}

#define LEVEL(name, next) \
    OPAQUE void name(void) { next(), next(), next(), next(), next(), next(), next(), next(), check(one == 1); }
LEVEL(third, try_all)
LEVEL(second, third)
LEVEL(first, second)

int main(void) {
    for (int round = 0; round < 200; round++)
        first();
}
