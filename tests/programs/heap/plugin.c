/* Built twice, with frames of different sizes around the same instructions. */
#include <stdlib.h>
#include <sys/mman.h>

#ifndef FRAME
#define FRAME 200
#endif

/* Named as jemalloc's is, but nobody counts blocks in what this maps. */
__attribute__((constructor)) static void pages_map(void) {
    munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}

void *NAME(void) {
    volatile char frame[FRAME];
    frame[0] = 0;
    void *volatile block = malloc(FRAME);
    return (char *)block + frame[0];
}
