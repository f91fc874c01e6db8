// exit: 0
// calls: wrapper 1000
// calls: wrapped 1000
// calls: ping 50001
// calls: pong 50000
// calls: dispatch 6000
// calls: rarely 10
// calls: split 3000
// calls: scaled 200
// edge: wrapper wrapped 1000
// edge: main wrapper 1000
// edge: ping pong 50000
// edge: pong ping 50000
// edge: guarded rarely 10
/* What an optimiser makes of functions: tail calls, endless chains of them, jump tables, cold parts and clones. */
#include <stdio.h>

#define KEPT __attribute__((noinline))

static volatile long sink;

KEPT long wrapped(long number) { return sink += number; }
KEPT long wrapper(long number) { return wrapped(number * 3); }

KEPT long pong(long left);
KEPT long ping(long left) { return left ? pong(left - 1 + sink - sink) : 7; } // NOLINT(misc-redundant-expression)
KEPT long pong(long left) { return sink++, ping(left); }

KEPT long dispatch(int kind, long value) {
    switch (kind) {
    case 0:
        return value + sink;
    case 1:
        return value * sink;
    case 2:
        return value ^ sink;
    case 3:
        sink = value;
        return 3;
    case 4:
        return sink - value;
    case 5:
        return sink >> (value & 7);
    default:
        return 0;
    }
}

KEPT __attribute__((cold)) void rarely(void) { sink++; }

KEPT void guarded(int number) {
    if (number % 100 == 0)
        rarely();
    sink += number;
}

/* gcc splits this one, and `split` then jumps to split.part.0. */
long split(int number) {
    if (number % 2)
        return 0;
    for (int i = 0; i < number % 7; i++)
        printf("%s%.0d%.0s", "", (int)(sink * 0), "x");
    for (int i = 0; i < number % 5; i++)
        printf("%s%.0d%.0s", "", (int)(sink * 0), "y");
    return sink;
}

static KEPT long scaled(long value, long factor, long unused) {
    (void)unused;
    return sink += value * factor;
}

int main(void) {
    long (*volatile call_split)(int) = split;
    for (int i = 0; i < 1000; i++) {
        wrapper(i);
        guarded(i);
    }
    for (int i = 0; i < 6000; i++)
        dispatch(i % 6, i);
    for (int i = 0; i < 3000; i++)
        call_split(i);
    for (int i = 0; i < 200; i++)
        scaled(i, 5, sink);
    return ping(50000) != 7 || split(1);
}
