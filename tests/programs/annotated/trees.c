/* Slow calls whose insides are known: recursion, more callees than a journal holds, and hot tiny ones. */
#include <unistd.h>

#define KEEP __attribute__((noinline))

static volatile int sink;

KEEP void nap(void) { sink = usleep(20000); }
KEEP void item(void) { sink++; }

KEEP void tiny(int blocks) {
    if (blocks)
        usleep(100000);
    sink++;
}

void even(int depth);

KEEP void odd(int depth) {
    even(depth - 1);
    sink++;
}

KEEP void even(int depth) {
    if (depth)
        odd(depth - 1);
    else
        nap();
    sink++;
}

KEEP void batch(int items) {
    nap();
    for (int i = 0; i < items; i++)
        item();
}

KEEP void sweep(int calls, int blocking_call) {
    for (int i = 0; i < calls; i++)
        tiny(i == blocking_call);
}

int main(void) {
    even(6);
    batch(20000);
    sweep(20000000, -1);
    sweep(1000001, 500000);
}
