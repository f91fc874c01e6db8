/* Spins beneath a frame of 20 KB, which a shortened copy of the stack would not get past. With the argument `move`,
 * it does so on core 1, and for longer. */
#define _GNU_SOURCE
#include <sched.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

KEEP void spin(volatile char *room) {
    for (int i = 0; i < 100000000; i++)
        room[0]++;
}

KEEP void wide(void) {
    volatile char room[20 << 10];
    for (size_t i = 0; i < sizeof room; i++) /* the kernel's copy ends at a page that was never touched */
        room[i] = 0;
    spin(room);
    room[1] = 0;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "move") == 0) {
        cpu_set_t second;
        CPU_ZERO(&second);
        CPU_SET(1, &second);
        sched_setaffinity(0, sizeof second, &second);
        for (int i = 0; i < 3; i++)
            wide();
    }
    wide();
    return 0;
}
