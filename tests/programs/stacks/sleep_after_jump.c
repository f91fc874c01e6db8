/* Sleeps before and after a jump by JUMP, which is one of the longjmp family. */
#include <setjmp.h>
#include <unistd.h>

#ifndef JUMP
#define JUMP longjmp
#endif

static sigjmp_buf landing;
static volatile long sink;

__attribute__((noinline)) static void leaver(void) {
    usleep(20000);
    JUMP(landing, 1);
}

__attribute__((noinline)) static void between(void) {
    leaver();
    sink++;
}

__attribute__((noinline)) static void lander(void) {
    if (!sigsetjmp(landing, 0))
        between();
    usleep(100000);
    sink++;
}

int main(void) {
    lander();
    sink++;
}
