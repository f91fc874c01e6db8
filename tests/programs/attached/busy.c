/* Threads that do all that attaching could disturb, and check that it has not, until the file "stop" appears.
 * Each argument names a habit, and gets a thread. The first runs on the main thread. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : complain(#condition))

static atomic_bool is_over;

static void complain(const char *condition) {
    fprintf(stderr, "not so: %s (errno %d)\n", condition, errno);
    _exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

KEPT uint64_t step_one(uint64_t x) { return x * 3 + 1; }
KEPT uint64_t step_two(uint64_t x) { return x & 1 ? step_one(x) + 7 : x / 2 + 5; }
KEPT double step_real(double x, double y) { return x * y + 1; }

/* Its work is all in registers, errno and the bytes that patches replace. */
static void compute(void) {
    errno = 1234;
    for (uint64_t i = 0; i < 20000; i++) {
        CHECK(step_two(i) == (i & 1 ? i * 3 + 8 : i / 2 + 5));
        CHECK(step_real((double)i, 2) == (double)(2 * i + 1));
        CHECK(*(volatile int *)&errno == 1234);
    }
}

static void allocate(void) {
    char *blocks[64];
    for (size_t i = 0; i < 64; i++)
        blocks[i] = memset(malloc(step_one(i * 40)), (int)i, i * 120 + 1);
    for (size_t i = 0; i < 64; i++) {
        CHECK(blocks[i][i * 120] == (char)i);
        free(blocks[i]);
    }
}

static void load(void) {
    void *library = dlopen("libm.so.6", RTLD_NOW);
    CHECK(library && !dlsym(library, "no_such_function"));
    for (uint64_t i = 0; i < 5000; i++)
        step_one(i);
    CHECK(dlerror() != NULL);
    dlclose(library);
    compute();
}

static void await_events(void) {
    int fd = epoll_create1(0);
    CHECK(epoll_wait(fd, &(struct epoll_event){0}, 1, 20) == 0);
    close(fd);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    CHECK(sigtimedwait(&set, NULL, &(struct timespec){.tv_nsec = 20000000}) == -1 && errno == EAGAIN);
    int pair[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = 20000}, sizeof(struct timeval));
    CHECK(read(pair[0], &fd, 1) == -1 && errno == EAGAIN);
    close(pair[0]);
    close(pair[1]);
}

static void nap(void) {
    double start = now();
    CHECK(nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL) == 0 && poll(NULL, 0, 20) == 0);
    CHECK(now() - start >= 0.07);
}

static void on_signal(int number) { CHECK(step_two(2 * (uint64_t)number) == (uint64_t)number + 5); }

/* Signals that no other thread takes, on a stack of their own. */
static void take_signals(void) {
    static char room[1 << 16];
    static timer_t timer;
    static int has_timer;
    if (!has_timer++) {
        sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
        struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
        timer_create(CLOCK_MONOTONIC, &event, &timer);
        timer_settime(timer, 0, &(struct itimerspec){{0, 200000}, {0, 200000}}, NULL);
    }
    compute();
    stack_t stack;
    sigset_t blocked;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == room);
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigisemptyset(&blocked));
}

static void *be_brief(void *unused) { return (void *)step_two((uintptr_t)unused); }

static void start_threads(void) {
    pthread_t thread;
    void *result = NULL;
    CHECK(pthread_create(&thread, NULL, be_brief, NULL) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == (void *)5);
}

static const struct {
    const char *name;
    void (*act)(void);
} habits[] = {{"compute", compute},      {"allocate", allocate}, {"load", load},
              {"events", await_events},  {"nap", nap},           {"signals", take_signals},
              {"threads", start_threads}};

static void *keep_to(void *name) {
    size_t i = 0;
    while (strcmp(habits[i].name, name) != 0)
        i++;
    while (!is_over) {
        habits[i].act();
        if (access("stop", F_OK) == 0)
            is_over = 1;
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[argc];
    for (int i = 2; i < argc; i++)
        pthread_create(&threads[i], NULL, keep_to, argv[i]);
    close(creat("ready", 0600));
    keep_to(argv[1]);
    for (int i = 2; i < argc; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
