/* Sleeps 200 ms in nap(), and prints that call's nanoseconds as read inside it and around it. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

__attribute__((no_instrument_function)) static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static long nap(void) {
    long start_ns = now_ns();
    usleep(200000);
    return now_ns() - start_ns;
}

int main(void) {
    long start_ns = now_ns(), inside_ns = nap();
    printf("%ld %ld\n", inside_ns, now_ns() - start_ns);
    return 0;
}
