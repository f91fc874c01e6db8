/* A hot, tiny function blocks once, and the call around it goes on for longer than the daemon's commits lie apart. */
#include <time.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void tiny(int blocks) {
    if (blocks)
        usleep(100000);
    sink++;
}

__attribute__((noinline)) void sweep(int calls, int blocking_call, long then_cpu_ms) {
    for (int i = 0; i < calls; i++)
        tiny(i == blocking_call);
    for (clock_t end = clock() + then_cpu_ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < calls; i++)
            tiny(0);
}

int main(void) {
    sweep(20000000, -1, 0);
    sweep(1000001, 500000, 1200);
}
