// exit: 0
// calls: main 1
// calls: split 1
// calls: before 100
// calls: in_child 30
// calls: in_parent 50
// calls: in_both 2
// edge: main before 100
// edge: split in_child 30
// edge: split in_parent 50
// edge: main in_both 2
/* The child inherits two open frames and returns through them. It must keep them
 * as parents without counting them, or the earlier calls, a second time. */
#include <sys/wait.h>
#include <unistd.h>

static volatile long befores, children, parents, boths;

__attribute__((noinline)) static void before(void) { befores++; }
__attribute__((noinline)) static void in_child(void) { children++; }
__attribute__((noinline)) static void in_parent(void) { parents++; }
__attribute__((noinline)) static void in_both(void) { boths++; }

__attribute__((noinline)) static pid_t split(void) {
    pid_t pid = fork();

    if (pid == 0)
        for (int i = 0; i < 30; i++)
            in_child();
    else
        for (int i = 0; i < 50; i++)
            in_parent();
    return pid;
}

int main(void) {
    int status;

    for (int i = 0; i < 100; i++)
        before();
    pid_t pid = split();
    in_both();
    if (pid == 0)
        return !(children == 30 && boths == 1);
    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        return 2;
    return !(status == 0 && befores == 100 && parents == 50 && boths == 1);
}
