/* The worst case for a tracer: N calls (the first argument) that do almost nothing.
 * Prints the cost of one call as the program itself sees it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) void leaf(unsigned long i) { sink += i; }
__attribute__((noinline)) void other(unsigned long i) { sink ^= i; }

__attribute__((noinline)) void mid(unsigned long i) {
    leaf(i);
    other(i);
    leaf(i + 1);
    sink++;
}

int main(int argc, char **argv) {
    long rounds = (argc > 1 ? atol(argv[1]) : 20000000) / 4;
    struct timespec start, end;

    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < rounds; i++)
        mid(i);
    clock_gettime(CLOCK_MONOTONIC, &end);

    double ns = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
    printf("%.2f ns/call\n", ns / (rounds * 4));
    return 0;
}
