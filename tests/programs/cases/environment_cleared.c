// exit: 0
// edge: before_fork leaf 1
// edge: after_fork leaf 2
/* The environment is gone before the first hook, and the program that is run last finds none. */
#include "case.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;
static volatile long work;

OUTLINED void leaf(void) { work++; }
OUTLINED void before_fork(void) { leaf(); }
OUTLINED void after_fork(void) { leaf(); }

__attribute__((no_instrument_function)) int main(int argc, char **argv) {
    if (argc > 1)
        return *environ != NULL;
    clearenv();
    before_fork();
    pid_t pid = fork();
    after_fork();
    if (pid == 0)
        return 0;
    wait(NULL);
    return execve(argv[0], (char *[]){argv[0], "again", NULL}, (char *[]){NULL});
}
