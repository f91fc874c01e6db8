/* Spends nearly all its time in short calls of grind(), until there is a file "stop". */
#include <fcntl.h>
#include <unistd.h>

static volatile long total;

__attribute__((noinline)) void grind(void) {
    for (int i = 0; i < 30000; i++)
        total++;
    total = 0;
}

int main(void) {
    close(creat("ready", 0600));
    while (access("stop", F_OK) != 0)
        grind();
    return 0;
}
