/* Prints what one reading of the TSC costs. */
#include <stdio.h>
#include <time.h>

enum { READINGS = 4000000 };

int main(void) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < READINGS; i++)
        __asm__ volatile("rdtsc" : : : "rax", "rdx");
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.2f ns\n", ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / READINGS);
}
