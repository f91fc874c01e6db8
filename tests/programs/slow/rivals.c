/* Two processes that only compute, on one core. Each stretch between hooks is long enough for a check for waits. */
#define _GNU_SOURCE
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) static void step(void) { sink++; }

int main(void) {
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    if (sched_setaffinity(0, sizeof core, &core))
        return 1;
    int child = fork();
    for (int i = 0; i < 1000; i++) {
        for (int j = 0; j < 300000; j++)
            __asm__ volatile("");
        step();
    }
    return child && wait(NULL) != child;
}
