/* Does what its arguments say, in order, so that a test decides what happens between any two steps.
 *   work=N      calls work() N times
 *   hold=N      allocates N more blocks of 1,000 bytes
 *   release=N   frees the N oldest
 *   busy=FILE   calls spin() until FILE exists, and then prints how often
 *   mark=FILE   creates FILE
 *   await=FILE  waits for FILE without running a hook
 *   fork        goes on in a child, up to the next `end`; the parent goes on after that
 *   reap        waits for a child
 *   close       closes all descriptors but the standard ones
 *   exec        becomes `sleep`, from within leave()
 *   kill        dies of SIGKILL */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define UNHOOKED __attribute__((no_instrument_function))

static volatile long sink;

KEEP void work(void) { sink++; }
KEEP void spin(void) { sink++; }
KEEP void leave(void) { execlp("sleep", "sleep", "600", (char *)NULL); }

static void *volatile blocks[1000];
static int held, released;

KEEP void hold(void) { blocks[held++] = malloc(1000); }

UNHOOKED static const char *value_of(const char *step, const char *name) {
    return strncmp(step, name, strlen(name)) == 0 ? step + strlen(name) : NULL;
}

/* A child that a failed test leaves behind ends when the folder with this program is removed. */
UNHOOKED static int is_awaited(const char *file) { return access(file, F_OK) != 0 && access("scripted", F_OK) == 0; }

UNHOOKED static void spin_until(const char *file) {
    long calls = 0;
    do {
        for (int i = 0; i < 1000; i++, calls++)
            spin();
        usleep(200);
    } while (is_awaited(file));
    dprintf(STDOUT_FILENO, "%ld\n", calls);
}

UNHOOKED static void take(const char *step) {
    const char *count = value_of(step, "work="), *busy = value_of(step, "busy=");
    const char *mark = value_of(step, "mark="), *awaited = value_of(step, "await=");
    for (long left = count ? strtol(count, NULL, 10) : 0; left > 0; left--)
        work();
    const char *to_hold = value_of(step, "hold="), *to_release = value_of(step, "release=");
    for (long left = to_hold ? strtol(to_hold, NULL, 10) : 0; left > 0; left--)
        hold();
    for (long left = to_release ? strtol(to_release, NULL, 10) : 0; left > 0; left--)
        free(blocks[released++]);
    if (busy)
        spin_until(busy);
    if (mark)
        close(creat(mark, 0600));
    while (awaited && is_awaited(awaited))
        usleep(2000);
    if (strcmp(step, "reap") == 0)
        wait(NULL);
    if (strcmp(step, "close") == 0)
        closefrom(STDERR_FILENO + 1);
    if (strcmp(step, "exec") == 0)
        leave();
    if (strcmp(step, "kill") == 0)
        raise(SIGKILL);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc && strcmp(argv[i], "end") != 0; i++)
        if (strcmp(argv[i], "fork") != 0)
            take(argv[i]);
        else if (fork() != 0)
            while (i < argc && strcmp(argv[i], "end") != 0)
                i++;
    return 0;
}
