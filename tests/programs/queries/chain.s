/* One stack of 5,000 functions with hooks: main calls link_5000, which calls link_4999, down to link_1. */
.altmacro
.macro link name, callee
    .type \name, @function
\name:
    .cfi_startproc
    push %rax
    .cfi_adjust_cfa_offset 8
    lea \name(%rip), %rdi
    mov 8(%rsp), %rsi
    call __cyg_profile_func_enter@PLT
    call \callee
    lea \name(%rip), %rdi
    mov 8(%rsp), %rsi
    call __cyg_profile_func_exit@PLT
    xor %eax, %eax
    pop %rcx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size \name, . - \name
.endm
.macro numbered number, below
    link link_\number, link_\below
.endm

    .text
link_0:
    ret

.set count, 1
.rept 5000
    numbered %count, %(count - 1)
    .set count, count + 1
.endr

    .globl main
    link main, link_5000

.section .note.GNU-stack, "", @progbits
