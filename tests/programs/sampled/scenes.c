/* Programs whose samples are known by construction. The first argument picks the scene, and the second scales its work.
 * Work is measured in processor time or in steps, so that a busy machine changes no proportion. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define NOT_A_TAIL_CALL() __asm__ volatile("")

static int rounds = 100;

KEEP void leaf(long steps) {
    unsigned long value = 3;
    for (long step = 0; step < steps; step++)
        __asm__ volatile("imul %0, %0" : "+r"(value));
}

KEEP void light_caller(void) {
    leaf(1000003);
    NOT_A_TAIL_CALL();
}

KEEP void heavy_caller(void) {
    leaf(3000009);
    NOT_A_TAIL_CALL();
}

KEEP void ratio(void) {
    for (int i = 0; i < rounds; i++) {
        light_caller();
        heavy_caller();
    }
}

__attribute__((always_inline)) static inline void folded(void) {
    unsigned long value = 3;
    for (long step = 0; step < 2000000L * rounds; step++)
        __asm__ volatile("imul %0, %0" : "+r"(value)); /* the hot line */
}

KEEP void inlining(void) { folded(); }

KEEP void *worker(void *unused) {
    ratio();
    return unused;
}

KEEP void *idler(void *unused) {
    pause();
    return unused;
}

KEEP void family(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pid_t child = fork();
    if (child == 0) {
        inlining();
        _exit(0);
    }
    waitpid(child, NULL, 0);
    pthread_join(thread, NULL);
}

/* For attaching: its threads are there first, and it runs until the file "stop" is. */
KEEP void serve(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, idler, NULL);
    rounds = 1;
    fclose(fopen("ready", "w"));
    while (access("stop", F_OK) != 0)
        ratio();
}

KEEP void long_nap(void) {
    usleep(400000);
    NOT_A_TAIL_CALL();
}

KEEP void short_naps(void) {
    for (int i = 0; i < 500; i++)
        usleep(400);
}

KEEP void naps(void) {
    long_nap();
    short_naps();
    ratio();
    NOT_A_TAIL_CALL();
}

KEEP void touch_pages(void) {
    enum { PAGES = 14000, PAGE = 4096 };
    char *memory = mmap(NULL, (size_t)PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, (size_t)PAGES * PAGE, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < PAGES; page++)
        ((volatile char *)memory)[page * PAGE] = 1;
}

KEEP void read_the_clock(void) {
    struct timespec now;
    for (int i = 0; i < 100000 * rounds; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

KEEP void descend(int depth) {
    volatile char room[1024];
    room[0] = 0;
    if (depth)
        descend(depth - 1);
    else
        ratio();
    room[1] = room[0];
}

KEEP void deep(void) {
    descend(200);
    NOT_A_TAIL_CALL();
}

KEEP void roomy_nap(void) {
    volatile char room[100000];
    room[0] = 0;
    long_nap();
    room[1] = room[0];
}

KEEP void on_signal(int number) {
    (void)number;
    ratio();
    NOT_A_TAIL_CALL();
}

KEEP void handler(void) {
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    NOT_A_TAIL_CALL();
}

KEEP void jit(void) {
    /* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
    void *memory = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(memory, code, sizeof code);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx made at run time\n", (unsigned long)memory, sizeof code);
    fclose(map);
    puts(path);
    ((void (*)(long))memory)(5000000L * rounds);
    NOT_A_TAIL_CALL();
}

KEEP void uses_libc(void) {
    char text[128];
    for (int i = 0; i < 10000 * rounds; i++)
        if (snprintf(text, sizeof text, "%d %x %o %20d", i, i, i, i) < 0)
            abort();
}

KEEP void mixed(void) {
    uses_libc();
    ratio();
    long_nap();
    NOT_A_TAIL_CALL();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"ratio", ratio}, {"inlining", inlining},  {"family", family},        {"serve", serve},
                  {"naps", naps},   {"faults", touch_pages}, {"clock", read_the_clock}, {"deep", deep},
                  {"jit", jit},     {"handler", handler},    {"mixed", mixed},          {"roomy", roomy_nap}};
    if (argc > 2)
        rounds = (int)strtol(argv[2], NULL, 10);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (argc > 1 && strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    return 2;
}
