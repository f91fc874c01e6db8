/* The tests state this file's line numbers. */
#include "../cases/case.h"

int in_other_file(void);

static volatile int work;

OUTLINED void helper(void) { work++; }

INLINED void folded_in(void) {
    work++;
    helper();
}

int main(void) {
    helper();
    folded_in();
    return in_other_file();
}
