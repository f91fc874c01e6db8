// exit: 134
// calls: main 1
// calls: leaf 10000
// calls: descend 5
// calls: die 1
// edge: main leaf 10000
// edge: main descend 1
// edge: descend descend 4
// edge: descend die 1
/* abort ends the process with seven frames open and no normal shutdown. */
#include <stdlib.h>

static volatile long leaves, descents;

__attribute__((noinline)) static void leaf(void) { leaves++; }

__attribute__((noinline)) static void die(void) {
    if (leaves == 10000 && descents == 5)
        abort();
}

__attribute__((noinline)) static void descend(int left) {
    descents++;
    if (left > 1)
        descend(left - 1);
    else
        die();
}

int main(void) {
    for (int i = 0; i < 10000; i++)
        leaf();
    descend(5);
    return 1;
}
