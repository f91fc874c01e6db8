/* Assembly with no unwind tables, whose labels have neither type nor size. */
#include <stdlib.h>
#include <string.h>

__asm__(".text\n"
        /* Touches neither the stack pointer nor the frame pointer. */
        "bare:\n"
        "bare.loop: dec %rdi; jnz bare.loop; ret\n"
        /* Has a frame, and uses the frame pointer as any other register. */
        "pushing: push %rbp; push %rbx; sub $40, %rsp; mov %rdi, %rbp\n"
        "1: dec %rbp; jnz 1b\n"
        "add $40, %rsp; pop %rbx; pop %rbp; ret\n"
        /* Aligns its stack, and calls. */
        "aligning: push %rbp; mov %rsp, %rbp; and $-64, %rsp; call pushing; leave; ret\n"
        /* Has a type but no size, and ends in a tail call. */
        ".type jumping, @function\n"
        "jumping: sub $24, %rsp; mov %rdi, %rax\n"
        "1: dec %rax; jnz 1b\n"
        "add $24, %rsp; mov $1, %edi; jmp bare\n");
void bare(long), pushing(long), aligning(long), jumping(long);

static volatile long sink;

__attribute__((noinline)) static void caller(void) {
    bare(100000000);
    pushing(100000000);
    aligning(100000000);
    jumping(100000000);
    sink++;
}

__attribute__((noinline)) static void uses_library(void) {
    for (long i = 0; i < 100000000; i++)
        sink += labs(i);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "library") == 0)
        uses_library();
    else
        caller();
    return sink == -1;
}
