/* A dispatcher that is entered again from a script. All the time, on a core and asleep, is beneath both. */
#include <time.h>

static volatile long sink;

static void call(int is_script);

__attribute__((noinline)) static void work(void) {
    for (int i = 0; i < 5000000; i++)
        sink++;
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    sink++;
}

__attribute__((noinline)) static void script(void) {
    for (int i = 0; i < 10; i++)
        call(0);
    sink++;
}

__attribute__((noinline)) static void call(int is_script) {
    if (is_script)
        script();
    else
        work();
    sink++;
}

int main(void) {
    call(1);
    sink++;
}
