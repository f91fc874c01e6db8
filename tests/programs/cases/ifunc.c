// exit: 0
// edge: main chosen 100
/* The loader runs a resolver, which has hooks, while it is still relocating the program. */
#include "case.h"

static volatile long work;

OUTLINED void chosen(void) { work++; }
__attribute__((used)) static void (*choose(void))(void) { return chosen; }
void dispatched(void) __attribute__((ifunc("choose")));

int main(void) {
    for (int i = 0; i < 100; i++)
        dispatched();
}
