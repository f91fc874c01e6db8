// exit: 0
// edge: driver give_up 120000
// edge: give_up escape 120000
// edge: driver compare 120000
// edge: main finish 1
/* A callback jumps out of qsort, and the next call with hooks comes through libc too. */
#include "case.h"

#include <search.h>
#include <setjmp.h>
#include <stdlib.h>

static jmp_buf landing;
static volatile long work;

OUTLINED void escape(void) { _longjmp(landing, 1); }
OUTLINED void finish(void) { work++; }
OUTLINED int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

OUTLINED int give_up(const void *a, const void *b) {
    escape();
    return a != b;
}

OUTLINED void driver(void) {
    static int numbers[16];
    for (volatile int round = 0; round < HOT; round++) {
        if (_setjmp(landing) == 0)
            qsort(numbers, 2 + round % 14, sizeof *numbers, give_up);
        else if (round % 3)
            qsort(numbers, 2, sizeof *numbers, compare);
        else
            work += lfind(numbers, numbers, &(size_t){1}, sizeof *numbers, compare) != NULL;
    }
}

int main(void) {
    driver();
    finish();
}
