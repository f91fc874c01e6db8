/* Tiny calls in the shape that the argument names. Prints the time for one of them, in nanoseconds. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static

enum { CALLS = 6000000, CROWD = 20, CHILDREN = 60, STACK_BYTES = 1 << 18 };

static _Thread_local volatile long sink;

APART void leaf(long value) { sink = value; }

static void *call_leaf(void *calls) {
    for (long i = 0; i < *(const long *)calls; i++)
        leaf(i);
    return NULL;
}

static long loop(void) {
    call_leaf(&(long){CALLS});
    return CALLS;
}

static long crowd(void) {
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    pthread_t threads[CROWD];
    long calls = CALLS / 2;
    if (sched_setaffinity(0, sizeof core, &core))
        exit(1);
    for (int i = 0; i < CROWD; i++)
        if (pthread_create(&threads[i], NULL, call_leaf, &calls))
            exit(1);
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
    return CROWD * calls;
}

static long children(void) {
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0)
            _exit(call_leaf(&(long){CALLS / CHILDREN}) != NULL);
        if (wait(NULL) < 0)
            exit(1);
    }
    return CALLS;
}

APART void with_buffer(size_t size) {
    volatile char *buffer = alloca(size);
    *buffer = 1;
    leaf(*buffer);
    sink = 0;
}

static long buffers(void) {
    for (size_t i = 0; i < CALLS / 2; i++)
        with_buffer(16 + i % 16 * 16);
    return CALLS;
}

static jmp_buf landing;

APART void leap(void) { longjmp(landing, 1); }

APART void land(void) {
    if (!setjmp(landing))
        leap();
    sink = 0;
}

static long jumps(void) {
    for (long i = 0; i < CALLS / 2; i++)
        land();
    return CALLS;
}

static ucontext_t scheduler, task;

APART void switch_to(ucontext_t *from, const ucontext_t *to) { sink = swapcontext(from, to); }

static void run_task(void) {
    for (;;)
        switch_to(&task, &scheduler);
}

static long switches(void) {
    static char stack[STACK_BYTES];
    getcontext(&task);
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&task, run_task, 0);
    for (long i = 0; i < CALLS / 20; i++)
        switch_to(&scheduler, &task);
    return CALLS / 10;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        long (*run)(void);
    } shapes[] = {{"loop", loop},       {"crowd", crowd}, {"children", children},
                  {"buffers", buffers}, {"jumps", jumps}, {"switches", switches}};
    for (size_t i = 0; argc == 2 && i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) != 0)
            continue;
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        long calls = shapes[i].run();
        clock_gettime(CLOCK_MONOTONIC, &end);
        printf("%.2f\n",
               ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / (double)calls);
        return 0;
    }
    return 2;
}
