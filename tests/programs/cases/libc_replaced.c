// flags: -fno-builtin -rdynamic
// exit: 0
// edge: main strlen 1
// edge: main leaf 120000
// calls: strlen 1
// calls: syscall 0
/* The program defines, with hooks, functions of libc that the shim could want itself. */
#include "case.h"

#include <stddef.h>

static volatile long work, intrusions;

OUTLINED void leaf(void) { work++; }

__attribute__((noinline)) size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

long syscall(long number, ...) {
    intrusions++;
    return -number;
}

int main(int argc, char **argv) {
    for (int i = 0; i < HOT; i++)
        leaf();
    return strlen(argv[argc - 1]) == 0 || intrusions;
}
