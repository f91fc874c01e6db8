/* Allocates in every way that C has, each in a function of its own, and then dies of SIGKILL. Build with -fno-builtin.
 * The numbers are the same under any allocator. tests/e2e/heap.c has them. */
#define _GNU_SOURCE
#include <alloca.h>
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
#define PAGES(count) ((size_t)(count)*4096)

static void *volatile kept, *passed[100];
static volatile size_t too_much = SIZE_MAX / 4;

KEEP void by_each_name(void) {
    void *blocks[8] = {malloc(1),           calloc(2, 5),
                       realloc(NULL, 100),  reallocarray(NULL, 10, 100),
                       memalign(64, 10000), aligned_alloc(16, 100000),
                       valloc(1000000)};
    assert(posix_memalign(&blocks[7], 256, 10000000) == 0);
    for (int i = 0; i < 8; i++)
        free(blocks[i]);
}

/* Every size on both sides of those where the shim's own layout changes, side by side. */
KEEP void by_each_size(void) {
    void *blocks[300];
    for (size_t size = 0; size < 300; size++)
        blocks[size] = malloc(size);
    for (size_t size = 0; size < 300; size += 2)
        free(blocks[size]);
}

KEEP void before_growing(void) { kept = malloc(1000); }

KEEP void by_failing(void) {
    void *block = NULL;
    assert(!malloc(too_much) && errno == ENOMEM && !calloc(too_much, 8) && !realloc(kept, too_much));
    assert(!reallocarray(kept, too_much, 8) && posix_memalign(&block, 3, 10) == EINVAL);
    errno = EDOM;
    free(NULL);
    assert(errno == EDOM);
}

KEEP void by_growing(void) {
    kept = realloc(kept, 999);
    kept = realloc(kept, 3000);
    kept = realloc(realloc(NULL, 7), 0);
}

KEEP void *by_a_thread(void *place) {
    *(void **)place = malloc(20);
    return NULL;
}

KEEP void frees_what_threads_made(void) {
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, by_a_thread, (void *)&passed[i]);
        pthread_join(thread, NULL);
    }
    for (int i = 10; i < 100; i++)
        free(passed[i]);
}

KEEP void by_a_child(void) {
    free(passed[0]); /* which is its parent's to count */
    kept = malloc(70);
}

KEEP void by_the_next_program(void) { kept = malloc(80); }

KEEP void starts_children(char *program) {
    if (fork() == 0) {
        by_a_child();
        execl(program, program, "next", (char *)NULL);
    }
    if (vfork() == 0)
        _exit(0);
    while (wait(NULL) > 0) {
    }
}

KEEP void by_a_handler(int signal) { kept = malloc((size_t)signal); }

KEEP void by_a_coroutine(void) { kept = malloc(90); }

KEEP void switches_stacks(void) {
    static char stack[1 << 16];
    static ucontext_t inside, outside;
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, by_a_coroutine, 0);
    swapcontext(&outside, &inside);
}

KEEP void by_recursion(int depth) {
    if (depth) {
        by_recursion(depth - 1);
        by_recursion(depth - 1);
    }
    free(malloc(8));
    kept = NULL;
}

KEEP void by_a_realigned_frame(size_t size) {
    _Alignas(64) volatile char aligned[64];
    kept = alloca(size);
    kept = (void *)aligned;
    kept = malloc(size);
}

#define MAP(at, size, flags, fd) mmap(at, size, PROT_READ, MAP_PRIVATE | (flags), fd, 0)

KEEP void by_mapping(void) {
    char *start = kept = MAP(NULL, PAGES(10) - 1, MAP_ANONYMOUS, -1);
    munmap(start + PAGES(2), PAGES(3));
    assert(MAP(start + PAGES(8), PAGES(1), MAP_FIXED, open("/proc/self/exe", O_RDONLY)) != MAP_FAILED);
    assert(mremap(start, PAGES(2), PAGES(100), 0) == MAP_FAILED);
}

KEEP void by_remapping(void) { kept = mremap(kept, PAGES(2), PAGES(20), MREMAP_MAYMOVE); }

int main(int argc, char **argv) {
    if (argc > 1) {
        by_the_next_program();
        return 0;
    }
    by_each_size();
    by_each_name();
    before_growing();
    by_failing();
    by_growing();
    frees_what_threads_made();
    starts_children(argv[0]);
    signal(SIGUSR1, by_a_handler);
    raise(SIGUSR1);
    switches_stacks();
    by_recursion(12);
    by_a_realigned_frame(110);
    by_mapping();
    by_remapping();
    raise(SIGKILL);
}
