#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) void work(int rounds) {
    for (int i = 0; i < rounds; i++)
        sink += i;
}

int main(int argc, char **argv) {
    const char *calls = getenv("CALLS");
    for (long i = calls ? strtol(calls, NULL, 10) : 100; i > 0; i--)
        work(1000);
    return !argv[argc - 1];
}
