#include "client/shim/assembly.h"

#include <sys/syscall.h>

/* A new thread's first function. It jumps to the program's, so that it is in no stack. */
.hidden interposed_thread_start
begin_function interposed_thread_start
    push %rax
    .cfi_adjust_cfa_offset 8
    call sampled_thread_begin
    pop %rcx
    .cfi_adjust_cfa_offset -8
    mov %rdx, %rdi
    jmp *%rax
end_function interposed_thread_start

/* Debuggers and unwinders know a signal's frame by these very bytes, if no unwind table covers them or the one before. */
.text
    nop
.globl timers_return_from_signal
.hidden timers_return_from_signal
timers_return_from_signal:
    movq $SYS_rt_sigreturn, %rax
    syscall

.section .note.GNU-stack, "", @progbits
