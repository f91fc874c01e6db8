/* Gives up root, and then has each of libc's ways to start a program print its own name. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define ECHO "/bin/echo"
#define WORDS(name) ((char *[]){"echo", name, NULL})
#define IN_CHILD(call)      \
    if (fork() == 0)        \
        _exit((call) != 0); \
    wait(NULL)

int main(void) {
    pid_t pid;
    if (setuid(65534) != 0)
        return 1;
    IN_CHILD(execve(ECHO, WORDS("execve"), environ));
    IN_CHILD(execveat(AT_FDCWD, ECHO, WORDS("execveat"), environ, 0));
    IN_CHILD(fexecve(open(ECHO, O_RDONLY), WORDS("fexecve"), environ));
    IN_CHILD(execvpe("echo", WORDS("execvpe"), environ));
    IN_CHILD(execle(ECHO, "echo", "execle", NULL, environ));
    IN_CHILD(execle(ECHO, "echo", "execle", "with", "a", "longer", "list", NULL, environ));
    IN_CHILD(execv(ECHO, WORDS("execv")));
    IN_CHILD(execvp("echo", WORDS("execvp")));
    IN_CHILD(execl(ECHO, "echo", "execl", NULL));
    IN_CHILD(execlp("echo", "echo", "execlp", NULL));
    IN_CHILD(system("echo system"));
    IN_CHILD(pclose(popen("echo popen", "w")));
    IN_CHILD(posix_spawn(&pid, ECHO, NULL, NULL, WORDS("posix_spawn"), environ) || wait(NULL) < 0);
    IN_CHILD(posix_spawnp(&pid, "echo", NULL, NULL, WORDS("posix_spawnp"), environ) || wait(NULL) < 0);
}
