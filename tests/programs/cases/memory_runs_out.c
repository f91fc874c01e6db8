// exit: 0
// edge: main leaf 2
// edge: main plunge 1
// calls: plunge 10001
/* The program takes away all further address space for a while, so the shim cannot grow its tables. */
#include "case.h"

#include <errno.h>
#include <sys/resource.h>

static volatile long work;

OUTLINED void leaf(void) { work++; }

OUTLINED void plunge(int depth) {
    if (depth)
        plunge(depth - 1);
    work++;
}

UNHOOKED void grow_stack(void) {
    char room[1 << 20] = {0};
    __asm__ volatile("" : : "r"(room) : "memory");
}

int main(void) {
    struct rlimit usual;
    grow_stack();
    leaf();
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){0, usual.rlim_max});
    errno = EDOM;
    plunge(10000);
    int errno_has_changed = errno != EDOM;
    setrlimit(RLIMIT_AS, &usual);
    leaf();
    return errno_has_changed;
}
