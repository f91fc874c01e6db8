/* Calls one small function in laps, and prints the median time of a call in nanoseconds.
 * With a count of 0 it goes on until it is killed, and keeps the latest such figure in the file `lap`. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LAPS = 21, ENDLESS_LAP_CALLS = 5000000 };

static volatile long sink;

__attribute__((noinline)) void step(long number) { sink += number; }

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int lowest_first(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static double median_call_ns(long calls) {
    double laps[LAPS];
    for (int lap = 0; lap < LAPS; lap++) {
        double start = now_ns();
        for (long call = 0; call < calls; call++)
            step(call);
        laps[lap] = (now_ns() - start) / (double)calls;
    }
    qsort(laps, LAPS, sizeof *laps, lowest_first);
    return laps[LAPS / 2];
}

int main(int count, char **words) {
    long calls = count > 1 ? strtol(words[1], NULL, 10) : 0;
    if (calls)
        return printf("%f\n", median_call_ns(calls)) < 0;
    for (long round = 0;; round++) {
        double ns = median_call_ns(ENDLESS_LAP_CALLS);
        FILE *file = fopen("lap.new", "w");
        if (!file || fprintf(file, "%ld %f\n", round, ns) < 0 || fclose(file) != 0 || rename("lap.new", "lap") != 0)
            return 1;
    }
}
