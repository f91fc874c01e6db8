/* Small blocks in loops, with few calls. Prints the nanoseconds that it took. */
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 20000, LENGTH = 256 };

static volatile unsigned sink;
static unsigned char text[LENGTH];

__attribute__((noinline)) static void scan(void) {
    for (int i = 0; i < LENGTH; i++) {
        if (text[i] & 1)
            sink += 1;
        else
            sink ^= 2;
        if (text[i] > 200)
            sink += 3;
    }
}

int main(void) {
    struct timespec start, end;
    for (int i = 0; i < LENGTH; i++)
        text[i] = (unsigned char)i;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int round = 0; round < ROUNDS; round++)
        scan();
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.0f\n", (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec));
}
