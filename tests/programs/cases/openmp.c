// flags: -fopenmp
// exit: 0
// calls: item 4000
// edge: item leaf 400000
// edge: main finish 1
/* The runtime's threads enter code that the compiler has cut out of main. */
#include "case.h"

static _Thread_local volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void finish(void) { work++; }

OUTLINED void item(void) {
    for (int i = 0; i < 100; i++)
        leaf();
}

int main(void) {
    for (int round = 0; round < 4; round++) {
#pragma omp parallel for num_threads(4)
        for (int i = 0; i < 1000; i++)
            item();
    }
    finish();
}
