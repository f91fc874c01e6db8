// exit: 0
// calls: detach 1
// calls: serve 1
// calls: leaf 20000
// edge: main detach 1
// edge: main serve 1
// edge: serve leaf 20000
/* A double-fork daemon leaves its session and directory and closes every descriptor.
 * The first process adopts it as a subreaper, only to learn its exit status. */
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long leaves;

__attribute__((noinline)) static void leaf(void) { leaves++; }

__attribute__((noinline)) static void detach(void) {
    if (setsid() < 0 || chdir("/") != 0)
        _exit(2);
    pid_t pid = fork();
    if (pid != 0)
        _exit(pid < 0);
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
}

__attribute__((noinline)) static int serve(void) {
    for (int i = 0; i < 20000; i++)
        leaf();
    return leaves != 20000;
}

int main(void) {
    int status, clean = 0;

    prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
    if (fork() == 0) {
        detach();
        return serve();
    }
    for (int i = 0; i < 2; i++)
        clean += wait(&status) > 0 && status == 0;
    return clean != 2;
}
