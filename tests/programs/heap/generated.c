/* Calls malloc from generated code, which has no unwind tables. Build with -fno-builtin. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { CALLS = 2000, CODE_BYTES = 11, STACK_BYTES = 1 << 16, PAGE_BYTES = 4096 };

typedef void *Generated(size_t size, void *(*allocate)(size_t), void *frame_pointer);

static char *code, *stack;

/* Its frame pointer is a mere value, which leads to just above the stack. That is at first readable, and then not. */
static void without_a_frame(void) {
    /* push %rbp; mov %rdx, %rbp; call *%rsi; pop %rbp; ret */
    Generated *generated = memcpy(code + CALLS * CODE_BYTES, "\x55\x48\x89\xd5\xff\xd6\x5d\xc3", 8);
    generated(1, malloc, stack + STACK_BYTES);
    munmap(stack + STACK_BYTES, PAGE_BYTES);
    generated(1, malloc, stack + STACK_BYTES);
}

__attribute__((noipa)) void with_frames(void) {
    for (int i = 0; i < 2 * CALLS; i++) /* the same with mov %rsp, %rbp */
        ((Generated *)memcpy(code + i % CALLS * CODE_BYTES, "\x55\x48\x89\xe5\xff\xd6\x5d\xc3", 8))(8, malloc, NULL);
}

int main(void) {
    static ucontext_t inside, outside;
    code = mmap(NULL, (CALLS + 1) * CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    with_frames();
    stack = mmap(NULL, STACK_BYTES + PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    inside.uc_link = &outside;
    makecontext(&inside, without_a_frame, 0);
    return swapcontext(&outside, &inside);
}
