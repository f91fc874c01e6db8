// exit: 0
// calls: child 40
// edge: child leaf 4000
// edge: main landed 40
/* Children of clone() run on a stack of their own, half of them in the parent's memory, and end within a call. */
#define _GNU_SOURCE
#include "case.h"

#include <sched.h>
#include <stddef.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void landed(void) { work++; }

OUTLINED int child(void *failed) {
    for (int i = 0; i < 100; i++)
        leaf();
    _exit(failed != NULL);
}

int main(void) {
    static _Alignas(16) char stack[1 << 16];
    for (int i = 0, status; i < 40; i++) {
        clone(child, stack + sizeof stack, SIGCHLD | (i % 2 ? CLONE_VM | CLONE_VFORK : 0), NULL);
        if (wait(&status) < 0 || status != 0)
            return 1;
        landed();
    }
}
