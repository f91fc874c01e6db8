/* Maps and unmaps overlapping ranges at random, from two functions. Prints how many pages each has mapped and holds. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGES = 4000, LONGEST = 12, PAGE_BYTES = 4096, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };

#define MAPPER(name) \
    __attribute__((noipa)) int name(char *at, size_t size) { return mmap(at, size, 0, FLAGS | MAP_FIXED, -1, 0) == at; }
MAPPER(by_one)
MAPPER(by_two)

int main(void) {
    static char owners[PAGES + LONGEST];
    long mapped[3] = {0}, held[3] = {0};
    setbuf(stdout, NULL);
    /* Far below the other mappings, so that the kernel gives its holes to nobody else. */
    char *start = mmap((void *)(1L << 40), sizeof owners * PAGE_BYTES, 0, FLAGS, -1, 0);
    for (int i = 0; i < 10000; i++) {
        int owner = rand() % 3;
        size_t first = (size_t)rand() % PAGES, count = 1 + (size_t)rand() % LONGEST;
        if (owner)
            (owner == 1 ? by_one : by_two)(start + first * PAGE_BYTES, count * PAGE_BYTES);
        else
            munmap(start + first * PAGE_BYTES, count * PAGE_BYTES);
        mapped[owner] += (long)count;
        while (count--)
            owners[first + count] = (char)owner;
    }
    for (size_t i = 0; i < sizeof owners; i++)
        held[(int)owners[i]]++;
    printf("%ld %ld %ld %ld\n", mapped[1], held[1], mapped[2], held[2]);
}
