/* A hot, tiny function blocks, and the call around it goes on for longer than the daemon's commits lie apart. */
#include <time.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void tiny(int blocks) {
    if (blocks)
        usleep(100000);
    sink++;
}

__attribute__((noinline)) void sweep(int calls, int blocks, long then_cpu_ms) {
    for (int i = 0; i < calls; i++)
        tiny(i % 300000 == 200000 && blocks-- > 0);
    for (clock_t end = clock() + then_cpu_ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < calls; i++)
            tiny(0);
}

__attribute__((noinline)) void pair(void) {
    for (int i = 0; i < 1000000; i++) {
        tiny(i == 500001);
        if (i == 500001)
            usleep(80000);
    }
}

int main(void) {
    sweep(20000000, 0, 0);
    sweep(1000000, 3, 0);
    sweep(1000000, 1, 1200);
    pair();
}
