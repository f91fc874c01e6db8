// exit: 0
// calls: main 6
// edge: main child 5
// edge: child leaf 500
// edge: main parent 1
// edge: parent leaf 120000
/* Each of libc's ways to start a program, after an exec that fails. */
#include "case.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;
static volatile long work;

OUTLINED void leaf(void) { work++; }

OUTLINED int child(void) {
    for (int i = 0; i < 100; i++)
        leaf();
    return 0;
}

OUTLINED int parent(char *self) {
    char *arguments[] = {self, "child", NULL};
    int status, failures = 0;
    pid_t pid;
    execv("./no such program", arguments);
    failures += posix_spawn(&pid, self, NULL, NULL, arguments, environ) || wait(&status) < 0 || status;
    failures += posix_spawnp(&pid, self, NULL, NULL, arguments, environ) || wait(&status) < 0 || status;
    failures += system("./spawn child") != 0;
    failures += pclose(popen("./spawn child", "r")) != 0;
    for (int i = 0; i < HOT; i++)
        leaf();
    return failures || execv(self, arguments);
}

int main(int argc, char **argv) { return argc > 1 ? child() : parent(argv[0]); }
