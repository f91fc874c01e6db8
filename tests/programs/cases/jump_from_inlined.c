// exit: 0
// edge: driver attempt 120000
// edge: attempt check 120000
// edge: check before 120000
// edge: driver landed 120000
// edge: driver tidy 120000
// edge: tidy sweep 120000
// stack: main;driver;tidy;sweep 120000
/* The calls that a jump skips share their frame with the one that it lands in. */
#include "case.h"

#include <setjmp.h>

static jmp_buf landing;
static volatile long work;

OUTLINED void before(void) { work++; }
OUTLINED void landed(void) { work++; }
OUTLINED void sweep(void) { work++; }
INLINED void tidy(void) { sweep(); }

INLINED void check(void) {
    before();
    if (work)
        _longjmp(landing, 1);
}

INLINED void attempt(void) { check(); }

OUTLINED void driver(void) {
    for (volatile int round = 0; round < HOT; round++) {
        if (_setjmp(landing) == 0)
            attempt();
        landed();
        tidy();
    }
}

int main(void) { driver(); }
