/* usage: confined strict|filter|lenient|no-tsc. Confines itself, makes 1,000 calls of work() and 10 of late(), which
 * is new to the shim, sleeps where it may, and prints "ok". */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ON(number, verdict) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, verdict)

static volatile long sink;

__attribute__((noinline)) void work(void) {
    for (int i = 0; i < 100000; i++)
        sink++;
}

__attribute__((noinline)) void late(void) { sink++; }

static long install(struct sock_filter *program, unsigned short length) {
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) != -1 || errno != EFAULT) /* as libseccomp probes */
        return -1;
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) ||
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){length, program});
}

static long confine(const char *how) {
    struct sock_filter few[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                ON(SYS_write, SECCOMP_RET_ALLOW), ON(SYS_clock_nanosleep, SECCOMP_RET_ALLOW),
                                ON(SYS_exit_group, SECCOMP_RET_ALLOW),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    struct sock_filter most[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                 ON(SYS_getrusage, SECCOMP_RET_TRAP), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (!strcmp(how, "filter"))
        return install(few, sizeof few / sizeof *few);
    if (!strcmp(how, "lenient"))
        return install(most, sizeof most / sizeof *most);
    return strcmp(how, "strict") ? prctl(PR_SET_TSC, PR_TSC_SIGSEGV) : prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
}

int main(int argc, char **argv) {
    int is_strict = argc == 2 && !strcmp(argv[1], "strict"), status = 0;
    work();
    if (argc != 2 || confine(argv[1]))
        return 1;
    if (!strcmp(argv[1], "lenient") && fork() != 0)
        return wait(&status) < 0 || status;
    for (int i = 0; i < 1000; i++)
        work();
    if (!is_strict)
        usleep(10000);
    for (int i = 0; i < 10; i++)
        late();
    status = write(STDOUT_FILENO, "ok\n", 3) != 3;
    return is_strict ? (int)syscall(SYS_exit, status) : status;
}
