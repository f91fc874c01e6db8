/* usage: probes_stress CHANGES [mdwe|seccomp]. Threads, signals and forks run through the same functions while the main
 * thread, as profd would, has them timed again whenever the budget has made them counted. Prints the calls it made. */
#define _GNU_SOURCE
#include "schema/wire/region.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOOKED __attribute__((noinline))
#define UNHOOKED __attribute__((no_instrument_function, noinline))

enum { THREADS = 3, DEPTH = 3, CHILD_ROUNDS = 2000, ROUNDS_PER_FORK = 100000, SET_MDWE = 65 };

static volatile long sink;
static _Atomic long rounds, signals, failed_children;
static _Atomic int is_over;

HOOKED void leaf(void) { sink++; }

HOOKED void other(void) {
    leaf();
    sink++;
}

HOOKED void descend(int depth) {
    if (depth)
        descend(depth - 1);
    else
        leaf();
    sink++;
}

HOOKED void called_back(void) {
    leaf();
    sink++;
}

UNHOOKED static void library(void (*callback)(void)) {
    callback();
    sink++;
}

static void (*volatile targets[])(void) = {leaf, other, called_back};

HOOKED void round_of_calls(void) {
    targets[0]();
    targets[1]();
    descend(DEPTH);
    library(targets[2]);
    sink++;
}

HOOKED void on_signal(int number) {
    (void)number;
    signals++;
    other();
    sink++;
}

HOOKED void fork_and_wait(void) {
    int status = 0;
    pid_t child = fork();
    for (int i = 0; child == 0 && i < CHILD_ROUNDS; i++)
        round_of_calls();
    if (child == 0)
        _exit(0);
    failed_children += waitpid(child, &status, 0) != child || status;
    rounds += CHILD_ROUNDS;
}

HOOKED void *work(void *unused) {
    long done = 0;
    for (; !is_over; done++) {
        round_of_calls();
        if (done % ROUNDS_PER_FORK == ROUNDS_PER_FORK / 2)
            fork_and_wait();
    }
    rounds += done;
    return unused;
}

UNHOOKED static char *map_own_region(void) {
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "memfd:" WIRE_REGION_NAME " "))
            return mmap(NULL, (size_t)WIRE_MAX_BLOCKS * WIRE_BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
                        atoi(entry->d_name), 0);
    }
    exit(2);
}

/* Returns how many functions have taken the last advice, which they do only when they are counted. */
UNHOOKED static long advise_again(char *region) {
    WireHeader *header = (WireHeader *)region;
    long taken = 0;
    for (WireBlock block = header->newest_lane; block;) {
        WireLane *lane = (WireLane *)(region + (size_t)block * WIRE_BLOCK_SIZE);
        WireTableBlock *table = (WireTableBlock *)(region + (size_t)lane->functions.first * WIRE_BLOCK_SIZE);
        for (uint32_t i = 1; i < lane->functions.count; i++)
            taken += atomic_exchange(&((WireFunction *)table->records)[i].advice, WIRE_WAS_SLOW) == WIRE_RECORD;
        block = lane->previous_lane;
    }
    header->orders += 2 * WIRE_ORDERS_PAUSED;
    return taken;
}

UNHOOKED static int forbid_writing_code(const char *how) {
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (!strcmp(how, "mdwe")) /* which came with Linux 6.3 */
        return prctl(SET_MDWE, 1L, 0L, 0L, 0L) != 0 && errno != EINVAL;
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof program / sizeof *program, program});
}

int main(int argc, char **argv) {
    if (argc < 2 || (argc > 2 && forbid_writing_code(argv[2])))
        return 2;
    char *region = map_own_region();
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long changes = 0; changes < atol(argv[1]); usleep(1500))
        changes += advise_again(region);
    is_over = 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    signal(SIGPROF, SIG_IGN);
    printf("// calls: round_of_calls %ld\n// calls: on_signal %ld\n", rounds, signals);
    printf("// calls: leaf %ld\n// calls: descend %ld\n", 4 * rounds + signals, (DEPTH + 1) * rounds);
    printf("// edge: round_of_calls leaf %ld\n// edge: round_of_calls other %ld\n", rounds, rounds);
    printf("// edge: on_signal other %ld\n// edge: other leaf %ld\n", signals, rounds + signals);
    printf("// edge: descend descend %ld\n// edge: descend leaf %ld\n", DEPTH * rounds, rounds);
    printf("// edge: round_of_calls called_back %ld\n// edge: called_back leaf %ld\n", rounds, rounds);
    return failed_children != 0;
}
