/* Habits that a sampler with a signal could upset. The argument names one. It computes in work() meanwhile, and exits
 * with 0 if all went as it would with no sampler. */
#define _GNU_SOURCE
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
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static const char *program;
static volatile sig_atomic_t signals;

static long cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

KEPT static void work(long us) {
    for (long end = cpu_us() + us; cpu_us() < end;)
        for (volatile int i = 0; i < 20000; i++) {
        }
}

static void count(int number) { signals += number != 0; }

KEPT static void *in_thread(void *us) {
    work((long)us);
    return us;
}

static void run_thread(long us) {
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, in_thread, (void *)us) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == (void *)us);
}

static void plain(void) { work(150000); }

static void thread(void) { run_thread(150000); }

static int in_c11_thread(void *us) { return in_thread(us) ? 7 : 0; }

static void c11_thread(void) {
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, in_c11_thread, (void *)150000) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == 7);
}

static void short_threads(void) {
    for (int i = 0; i < 1000; i++)
        run_thread(400);
}

static void short_processes(void) {
    for (int i = 0; i < 100; i++) {
        if (fork() == 0) {
            work(3000);
            _exit(0);
        }
        int status;
        CHECK(wait(&status) > 0 && status == 0);
    }
}

static void sigprof(void) {
    signal(SIGPROF, count);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    while (!signals)
        work(1000);
    plain();
    CHECK(signals == 1);
}

static void all_signals(void) {
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    plain();
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){.tv_nsec = 1000000}) == -1 && errno == EAGAIN);
}

static void exec(void) {
    work(20000);
    execl(program, program, "plain", NULL);
    CHECK(0);
}

static void epoll(void) {
    int fd = epoll_create1(0);
    for (int i = 0; i < 150; i++) {
        work(1000);
        CHECK(epoll_wait(fd, &(struct epoll_event){0}, 1, 1) == 0);
    }
}

static void large_reads(void) {
    enum { SIZE = 64 << 20 };
    char *bytes = malloc(SIZE);
    int zero = open("/dev/zero", O_RDONLY), file = memfd_create("file", 0);
    for (int i = 0; i < 3; i++)
        CHECK(read(zero, bytes, SIZE) == SIZE && pwrite(file, bytes, SIZE, 0) == SIZE);
    free(bytes);
    plain();
}

/* A read that is to be made again has its number in rax, and its own end in rcx. */
static void count_if_read_goes_on(int number, siginfo_t *info, void *context) {
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    signals +=
        number == info->si_signo && registers[REG_RAX] == SYS_read && registers[REG_RCX] == registers[REG_RIP] + 2;
}

static void interrupted_reads(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = count_if_read_goes_on, .sa_flags = SA_SIGINFO}, NULL);
    for (long end = cpu_us() + 300000; cpu_us() < end;) {
        setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 200}, {.tv_usec = 20}}, NULL);
        CHECK(read(ends[0], &(char){0}, 1) == -1 && errno == EINTR);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    CHECK(signals == 0);
    plain();
}

static char *guarded_stack(size_t size) {
    char *memory = mmap(NULL, size + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, 4096, PROT_NONE);
    return memory + 4096;
}

static void tiny_coroutine(void) {
    static ucontext_t caller, coroutine;
    work(1); /* binds its symbols, which takes more stack than there will be */
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = guarded_stack(768), .ss_size = 768};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, plain, 0);
    swapcontext(&caller, &coroutine);
}

static stack_t own_stack;

static void work_on_own_stack(int number) {
    CHECK((size_t)((char *)&number - (char *)own_stack.ss_sp) < own_stack.ss_size);
    work(30000);
}

/* First one that can take no signal, then one with room for only one. */
static void tiny_signal_stack(void) {
    stack_t earlier;
    own_stack = (stack_t){.ss_sp = guarded_stack(2048), .ss_size = 2048};
    CHECK(sigaltstack(&own_stack, &earlier) == 0 && earlier.ss_flags == SS_DISABLE);
    work(30000);
    size_t frame = getauxval(AT_MINSIGSTKSZ) ? getauxval(AT_MINSIGSTKSZ) : 3632;
    own_stack = (stack_t){.ss_sp = guarded_stack(frame + 1536), .ss_size = frame + 1536};
    CHECK(sigaltstack(&own_stack, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work_on_own_stack, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    plain();
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &earlier) == 0 && earlier.ss_sp == own_stack.ss_sp);
    CHECK(sigaltstack(NULL, &earlier) == 0 && earlier.ss_flags == SS_DISABLE);
    plain();
}

static void no_descriptors(void) {
    for (int fd = 3; fd < 1100; fd++)
        close(fd);
    thread();
    CHECK(dup(0) == 3);
}

static void setuid_with_threads(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, in_thread, (void *)150000) == 0);
    for (int i = 0; i < 20; i++)
        CHECK(setuid(getuid() ? getuid() : 65534) == 0);
    pthread_join(thread, NULL);
}

static void die_of(unsigned call) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
}

static void seccomp(void) {
    die_of(SYS_process_vm_readv);
    plain();
    die_of(SYS_timer_create);
    run_thread(10000);
    die_of(SYS_rt_sigreturn);
    work(20000);
    execl(program, program, "brief", NULL);
}

static void brief(void) { work(20000); }

/* glibc starts this thread by itself. */
static void notified(union sigval unused) { signals = 1 + unused.sival_int; }

static void timer_thread(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    while (!signals)
        usleep(1000);
    plain();
}

static void until_told(void) {
    close(creat("ready", 0600));
    while (access("stop", F_OK) != 0)
        work(5000);
    run_thread(150000);
}

static void nap(void) {
    CHECK(usleep(400000) == 0);
    plain();
}

int main(int argc, char **argv) {
#define HABIT(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {HABIT(plain),
                  HABIT(thread),
                  HABIT(c11_thread),
                  HABIT(short_threads),
                  HABIT(short_processes),
                  HABIT(sigprof),
                  HABIT(all_signals),
                  HABIT(exec),
                  HABIT(epoll),
                  HABIT(large_reads),
                  HABIT(interrupted_reads),
                  HABIT(tiny_coroutine),
                  HABIT(tiny_signal_stack),
                  HABIT(no_descriptors),
                  HABIT(setuid_with_threads),
                  HABIT(seccomp),
                  HABIT(brief),
                  HABIT(timer_thread),
                  HABIT(nap),
                  HABIT(until_told)};
    program = argv[0];
    for (size_t i = 0; argc > 1 && i < sizeof habits / sizeof *habits; i++)
        if (strcmp(argv[1], habits[i].name) == 0) {
            habits[i].run();
            return 0;
        }
    return 2;
}
