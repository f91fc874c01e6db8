/* Lets the bare hooks of hooks.S call their slow paths, which are in C, with all of the program's registers kept. */
#include "client/shim/arch/x86_64/assembly.h"
#include "client/shim/arch/x86_64/hooks_layout.h"

USES_YMM = 1 << 2
USES_ZMM = 1 << 6

.macro store_vectors move, kind
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \move %\kind\n, 64 * \n(%rsp)
    .endr
.endm

.macro load_vectors move, kind
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \move 64 * \n(%rsp), %\kind\n
    .endr
.endm

/* Calls the function at -16(%rsp) with the hook's slot, the frame pointer, and where the general and the vector registers
 * are kept. Returns for the hook. libc may clear the upper halves of vectors. Those are kept only if the processor says
 * that they are in use, because merely loading them would slow the program's SSE code. */
begin_function profshim_call_keeping_registers
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $16, %rsp
    .irp register, rbx, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    .cfi_offset %rbx, -40
    sub $1024, %rsp
    and $-64, %rsp
    cmpl $0, vector_query(%rip)
    je .Lchoose_query
.Lask:
    xor %eax, %eax
    mov vector_query(%rip), %ecx
    sub $QUERY_XCR0, %ecx
    js 1f
    xgetbv
1:  mov %eax, %ebx
    test $USES_YMM | USES_ZMM, %ebx
    jnz .Lstore_wide
    store_vectors movaps, xmm
.Lcall:
    lea 8(%rbp), %rdi
    mov (%rbp), %rsi
    lea -96(%rbp), %rdx
    mov %rsp, %rcx
    call *-8(%rbp)
    test $USES_YMM | USES_ZMM, %ebx
    jnz .Lload_wide
    load_vectors movaps, xmm
.Lreturn:
    lea -96(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbx
    pop %\register
    .endr
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    .cfi_restore %rbx
    ret
    .cfi_restore_state

.Lstore_wide:
    test $USES_ZMM, %ebx
    jnz 1f
    store_vectors vmovaps, ymm
    jmp .Lcall
1:  store_vectors vmovaps, zmm
    jmp .Lcall
.Lload_wide:
    test $USES_ZMM, %ebx
    jnz 1f
    load_vectors vmovaps, ymm
    jmp .Lreturn
1:  load_vectors vmovaps, zmm
    jmp .Lreturn

.Lchoose_query:
    call hooks_choose_vector_query
    mov %eax, vector_query(%rip)
    jmp .Lask
end_function profshim_call_keeping_registers
.hidden profshim_call_keeping_registers

.lcomm vector_query, 4

.section .note.GNU-stack, "", @progbits
