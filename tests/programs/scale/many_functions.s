/* 100,000 functions with hooks, which take a compiler minutes and the assembler a moment. main calls each twice. */
.altmacro
.macro function number
    .type function_\number, @function
function_\number:
    .cfi_startproc
    push %rax
    .cfi_adjust_cfa_offset 8
    lea function_\number(%rip), %rdi
    mov 8(%rsp), %rsi
    call __cyg_profile_func_enter@PLT
    lea function_\number(%rip), %rdi
    pop %rax
    .cfi_adjust_cfa_offset -8
    mov (%rsp), %rsi
    jmp __cyg_profile_func_exit@PLT
    .cfi_endproc
    .size function_\number, . - function_\number
    .subsection 2
    call function_\number
    .subsection 0
.endm

    .text
    .subsection 1
    .globl main
main:
    push %rbx
    mov $2, %ebx
.Lagain:
    .subsection 0

.set count, 0
.rept 100000
    function %count
    .set count, count + 1
.endr

    .subsection 3
    dec %ebx
    jnz .Lagain
    pop %rbx
    xor %eax, %eax
    ret

.section .note.GNU-stack, "", @progbits
