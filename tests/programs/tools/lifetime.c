/* Linked into a program, writes when it began and ended to the file `lifetime`, in seconds of CLOCK_MONOTONIC. */
#include <stdio.h>
#include <time.h>

static double began;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

__attribute__((constructor(101))) static void begin(void) { began = now(); }

__attribute__((destructor(101))) static void end(void) {
    double ended = now();
    FILE *file = fopen("lifetime", "w");
    if (file) {
        fprintf(file, "%f %f\n", began, ended);
        fclose(file);
    }
}
