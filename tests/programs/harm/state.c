/* Prints what a program can see of its own state after calls of every kind, in a parent and in its child. */
#include "../cases/case.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile double work;

OUTLINED double halve(double number) { return number / 2; }

UNHOOKED void print_status_lines(void) {
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strstr(line, "Threads:") || (strncmp(line, "Sig", 3) == 0 && !strstr(line, "SigQ")))
            fputs(line, stdout);
    if (status)
        fclose(status);
}

UNHOOKED void call_and_report(void) {
    int changes = 0;
    for (int i = 0; i < HOT; i++) {
        errno = i;
        work += halve(i);
        changes += errno != i;
    }
    printf("sum %.1f, errno changed %d times, rounding %d, exceptions %d\n", work, changes, fegetround(),
           fetestexcept(FE_ALL_EXCEPT));
    print_status_lines();
    printf("next descriptor %d\n", open("/dev/null", O_RDONLY));
    void *memory = malloc(16 << 20);
    printf("memory %s\n", memory ? "granted" : "refused");
    free(memory);
    fflush(stdout);
}

__attribute__((no_instrument_function)) int main(void) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR2);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    fesetround(FE_UPWARD);
    call_and_report();
    if (fork() == 0) {
        call_and_report();
        return 3;
    }
    int status;
    return wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
