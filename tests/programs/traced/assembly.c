/* Functions that break the rules which probes rely on, and callers that keep values in registers across a call. */
#include <stdio.h>

#define FUNCTION(name, code)                                                                                    \
    __asm__(".text; .globl " #name "; .type " #name ", @function; .p2align 4; " #name ": .cfi_startproc; " code \
            "; .cfi_endproc; .size " #name ", . - " #name)

FUNCTION(sets_carry, "mov $1, %eax; cmp %rsi, %rdi; ret");
FUNCTION(is_below, "sub $8, %rsp; .cfi_def_cfa_offset 16; call sets_carry; setc %al; movzbl %al, %eax;"
                   "add $8, %rsp; .cfi_def_cfa_offset 8; ret");
FUNCTION(loops_at_once, "1: add $2, %rsi; dec %rdi; jnz 1b; mov %rsi, %rax; ret");
FUNCTION(reads_itself, "movzbl reads_itself(%rip), %eax; ret");
FUNCTION(touches_nothing, "lea 1(%rdi), %rax; nopl 0(%rax); ret");
FUNCTION(keeps_registers,
         "mov %rdi, %r10; mov %rdi, %r11; mov %rdi, %rcx; movq %rdi, %xmm9; movq %rdi, %xmm15;"
         "sub $8, %rsp; .cfi_def_cfa_offset 16; call touches_nothing; add $8, %rsp; .cfi_def_cfa_offset 8;"
         "add %r10, %rax; add %r11, %rax; add %rcx, %rax; paddq %xmm9, %xmm15; movq %xmm15, %rcx;"
         "add %rcx, %rax; ret");

long is_below(long one, long other), loops_at_once(long times, long sum), reads_itself(void),
    keeps_registers(long value);

int main(void) {
    long sum = 0;
    for (long i = 0; i < 300000; i++)
        sum += keeps_registers(i) - 6 * i;
    printf("%ld %ld %ld %ld %ld\n", is_below(1, 2), is_below(2, 1), loops_at_once(21, 0), reads_itself(), sum);
    return 0;
}
