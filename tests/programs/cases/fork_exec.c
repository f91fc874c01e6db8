// exit: 0
// calls: main 4
// calls: launch 3
// calls: before_exec 60
// calls: become 3
// calls: in_image 300
// edge: main launch 3
// edge: launch before_exec 60
// edge: launch become 3
// edge: main in_image 300
/* One process id holds two images in turn; exec runs no destructors to save the first. */
#include <sys/wait.h>
#include <unistd.h>

static volatile long befores, images;

__attribute__((noinline)) static void before_exec(void) { befores++; }
__attribute__((noinline)) static void in_image(void) { images++; }

__attribute__((noinline)) static void become(void) {
    if (befores == 20)
        execl("/proc/self/exe", "fork_exec", "child", (char *)NULL);
    _exit(127);
}

__attribute__((noinline)) static int launch(void) {
    int status;
    pid_t pid = fork();

    if (pid == 0) {
        for (int i = 0; i < 20; i++)
            before_exec();
        become();
    }
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        for (int i = 0; i < 100; i++)
            in_image();
        return images != 100;
    }
    for (int i = 0; i < 3; i++)
        if (!launch())
            return 2;
    return 0;
}
