// exit: 0
// calls: split 1
// calls: in_child 20000
// calls: in_parent 30000
// edge: split in_child 20000
// edge: split in_parent 30000
/* A fork made by system call runs no pthread_atfork handlers, so both processes
 * may go on writing to one shared buffer. */
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long children, parents;

__attribute__((noinline)) static void in_child(void) { children++; }
__attribute__((noinline)) static void in_parent(void) { parents++; }

__attribute__((noinline)) static pid_t split(void) {
    pid_t pid = syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L);

    if (pid == 0) {
        for (int i = 0; i < 20000; i++)
            in_child();
        _exit(children != 20000);
    }
    for (int i = 0; i < 30000; i++)
        in_parent();
    return pid;
}

int main(void) {
    int status;
    pid_t pid = split();

    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        return 2;
    return !(status == 0 && parents == 30000);
}
