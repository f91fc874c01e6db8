/* A service that does what it is told, a line at a time. After its start and each line, it prints the microseconds of
 * CPU time that it and its children have used. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long own_cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((noinline)) void work(long ms) {
    for (long until_us = own_cpu_us() + ms * 1000; own_cpu_us() < until_us;)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

__attribute__((noinline)) int await_order(char *line, int size) { return fgets(line, size, stdin) != NULL; }

static void run_children(long count, long ms) {
    for (; count > 0; count--) {
        if (fork() == 0) {
            work(ms);
            _exit(0);
        }
        wait(NULL);
    }
}

int main(void) {
    setlinebuf(stdout);
    char line[64] = "";
    do {
        long count, ms;
        if (sscanf(line, "work %ld", &ms) == 1)
            work(ms);
        else if (sscanf(line, "children %ld %ld", &count, &ms) == 2)
            run_children(count, ms);
        struct rusage children;
        getrusage(RUSAGE_CHILDREN, &children);
        printf("%ld\n", own_cpu_us() + (children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000000 +
                            children.ru_utime.tv_usec + children.ru_stime.tv_usec);
    } while (await_order(line, sizeof line));
}
