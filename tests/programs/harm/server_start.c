/* usage: server_start STEP... Starts as a server does, and then forks three workers that call job() 100 times each.
 * The steps are close, setuid, chroot, network (of its own), detach (the first process exits), exec, and
 * bare-exec (with no environment). */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static volatile long sink;

__attribute__((noinline)) void job(void) { sink++; }

static int take(char **steps) {
    if (!strcmp(*steps, "close"))
        closefrom(3);
    else if (!strcmp(*steps, "setuid"))
        return setgid(NOBODY) || setuid(NOBODY);
    else if (!strcmp(*steps, "chroot"))
        return chroot("empty") || chdir("/");
    else if (!strcmp(*steps, "network"))
        return unshare(CLONE_NEWNET);
    else if (!strcmp(*steps, "exec"))
        return execv("./server_start", steps);
    else if (!strcmp(*steps, "bare-exec"))
        return execve("./server_start", steps, (char *[]){NULL});
    else if (fork() != 0)
        _exit(0);
    return 0;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (take(argv + i))
            return 1;
    for (int worker = 0; worker < 3; worker++)
        if (fork() == 0) {
            for (int i = 0; i < 100; i++)
                job();
            exit(0);
        }
    while (wait(NULL) > 0) {
    }
}
