// exit: 0
// edge: main ping 60000
// edge: ping pong 240000
// edge: pong ping 180000
// edge: ping landed 60000
// edge: pong unwound 60000
// edge: main finish 1
/* A jump lands in an outer call of a function whose inner calls it skips. */
#include "case.h"

#include <setjmp.h>

static jmp_buf landing;
static volatile long work;

OUTLINED void landed(void) { work++; }
OUTLINED void unwound(void) { work++; }
OUTLINED void finish(void) { work++; }
OUTLINED void ping(int depth);

OUTLINED void pong(int depth) {
    if (depth == 7)
        _longjmp(landing, 1);
    ping(depth + 1);
    unwound();
}

OUTLINED void ping(int depth) {
    if (depth != 2 || _setjmp(landing) == 0)
        pong(depth + 1);
    else
        landed();
}

int main(void) {
    for (int round = 0; round < HOT / 2; round++)
        ping(0);
    finish();
}
