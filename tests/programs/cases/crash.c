// exit: 139
// edge: main outer 120001
// edge: outer store 120001
/* The last call never returns, and nothing runs after it. */
#include "case.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

OUTLINED void store(volatile int *place) { *place = 1; }
OUTLINED void outer(volatile int *place) { store(place); }

int main(void) {
    int number;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (int i = 0; i < HOT; i++)
        outer(&number);
    outer(mmap(NULL, sizeof number, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
