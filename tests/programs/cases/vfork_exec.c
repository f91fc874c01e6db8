// exit: 0
// calls: main 6
// calls: launch 5
// calls: become 5
// calls: in_image 50
// calls: after 5
// edge: main launch 5
// edge: launch become 5
// edge: main in_image 50
// edge: launch after 5
/* The vfork child borrows the parent's memory and thread-local state, enters a
 * function and execs from it, leaving a frame that the parent never had. */
#include <sys/wait.h>
#include <unistd.h>

static volatile long becomes, images, afters;

__attribute__((noinline)) static void in_image(void) { images++; }
__attribute__((noinline)) static void after(void) { afters++; }

__attribute__((noinline)) static void become(void) {
    becomes++;
    execl("/proc/self/exe", "vfork_exec", "child", (char *)NULL);
    _exit(127);
}

__attribute__((noinline)) static int launch(void) {
    int status;
    pid_t pid = vfork();

    if (pid == 0)
        become();
    after();
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        for (int i = 0; i < 10; i++)
            in_image();
        return images != 10;
    }
    for (int i = 0; i < 5; i++)
        if (!launch())
            return 2;
    return !(becomes == 5 && afters == 5);
}
