/* churner JOB PER_SECOND is a service that starts a short process and a short thread so often, and writes a byte for
 * each process that has ended. With no arguments it is such a process. */
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SECOND_NS = 1000000000, WORK_STEPS = 100000 };

__attribute__((noinline)) static void *work(void *unused) {
    for (volatile int step = 0; step < WORK_STEPS; step++) {
    }
    return unused;
}

/* Its total time is how long the service was seen for. */
__attribute__((noinline)) static void *stand_by(void *unused) {
    while (pause()) {
    }
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return work(NULL) != NULL;
    long period_ns = (long)(SECOND_NS / strtod(argv[2], NULL));
    pthread_t thread;
    pthread_create(&thread, NULL, stand_by, NULL);
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    for (;;) {
        pid_t job;
        if (posix_spawn(&job, argv[1], NULL, NULL, (char *[]){argv[1], NULL}, (char *[]){NULL}) != 0 ||
            pthread_create(&thread, NULL, work, NULL) != 0)
            return 1;
        pthread_join(thread, NULL);
        if (waitpid(job, NULL, 0) != job || write(STDOUT_FILENO, ".", 1) != 1)
            return 1;
        next.tv_sec += (next.tv_nsec + period_ns) / SECOND_NS;
        next.tv_nsec = (next.tv_nsec + period_ns) % SECOND_NS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
}
