// exit: 0
// edge: driver outer 120000
// edge: outer inner 120000
// edge: driver landed 120000
// edge: main finish 1
/* The compiler's own jump goes through no library function. */
#include "case.h"

static void *landing[5];
static volatile long work;

OUTLINED void inner(void) { __builtin_longjmp(landing, 1); }
OUTLINED void outer(void) { inner(); }
OUTLINED void landed(void) { work++; }
OUTLINED void finish(void) { work++; }

OUTLINED void driver(void) {
    for (volatile int round = 0; round < HOT; round++) {
        if (__builtin_setjmp(landing) == 0)
            outer();
        landed();
    }
}

int main(void) {
    driver();
    finish();
}
