/* Holds as many MiB as its first argument says for a moment, and prints the kernel's mark of its peak in bytes.
 * With a second argument it then lives on until it is killed, and has a spike twice as large at each SIGUSR1. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void spike(size_t bytes) {
    munmap(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), bytes);
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            printf("%ld\n", 1024 * atol(line + 6));
    fclose(status);
    fflush(stdout);
}

int main(int argc, char **argv) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    size_t bytes = (size_t)atol(argv[1]) << 20;
    spike(bytes);
    for (int number; argc > 2 && sigwait(&wanted, &number) == 0;)
        spike(bytes *= 2);
    return 0;
}
