// exit: 0
// calls: red 1
// calls: blue 1
// edge: red red_leaf 120000
// edge: blue blue_leaf 120000
// edge: red pass 120000
// edge: blue pass 120000
// edge: pass resumed 239999
// edge: main finish 1
/* Two coroutines hand over to each other, with no scheduler between them. */
#include "case.h"

#include <ucontext.h>

static ucontext_t home, contexts[2];
static volatile long work;

OUTLINED void red_leaf(void) { work++; }
OUTLINED void blue_leaf(void) { work++; }
OUTLINED void resumed(void) { work++; }
OUTLINED void finish(void) { work++; }

OUTLINED void pass(int from) {
    swapcontext(&contexts[from], &contexts[!from]);
    resumed();
}

OUTLINED void red(void) {
    for (int i = 0; i < HOT; i++) {
        red_leaf();
        pass(0);
    }
}

OUTLINED void blue(void) {
    for (int i = 0; i < HOT; i++) {
        blue_leaf();
        pass(1);
    }
}

int main(void) {
    static char stacks[2][1 << 15];
    for (volatile int i = 0; i < 2; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        contexts[i].uc_link = &home;
        makecontext(&contexts[i], i ? blue : red, 0);
    }
    swapcontext(&home, &contexts[0]);
    finish();
}
