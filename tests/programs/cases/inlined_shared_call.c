// exit: 0
// edge: check fail 10
// edge: host fail 10
// edge: other_check fail 10
/* The compiler may emit one call for these three, and give it the place of any of them. */
#include "case.h"

#include <setjmp.h>

static jmp_buf landing;
static volatile int choice, work;

OUTLINED void fail(void) { longjmp(landing, 1); }

INLINED void check(void) {
    if (choice == 0)
        fail();
}

INLINED void other_check(void) {
    if (choice == 2)
        fail();
}

OUTLINED void host(void) {
    check();
    if (choice == 1)
        fail();
    other_check();
    work++;
}

int main(void) {
    for (volatile int i = 0; i < 40; i++) {
        choice = i % 4;
        if (setjmp(landing) == 0)
            host();
    }
}
