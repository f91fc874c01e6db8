/* The functions that start a program, end one, unload a library or change a namespace. Each calls exec_prepare() and
 * jumps on to libc with its arguments untouched, which C cannot do for those that take a list. */
#include "client/shim/assembly.h"

USES_ENVIRON = -1
FOLLOWS_THE_LIST = -2
STARTS_NOTHING = -3
MAY_CHANGE_NETWORK = -4

.macro starter name, version, environment_argument
    .section .rodata
1:  .asciz "\name"
    .data
2:  .quad 0, 1b, \environment_argument
begin_function interposed_\name
    lea 2b(%rip), %r11
    jmp prepare_and_start
end_function interposed_\name
    .symver interposed_\name, \name@GLIBC_\version
.endm

.text
.type prepare_and_start, @function
prepare_and_start:
    .cfi_startproc
    .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %r11, %rdi
    mov %rsp, %rsi
    call exec_prepare
    mov %rax, %r11
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
    .cfi_endproc
.size prepare_and_start, . - prepare_and_start

.data
.balign 8
.globl starters, starters_end
.hidden starters, starters_end
starters:
starter execve, 2.2.5, 2
starter execveat, 2.34, 3
starter fexecve, 2.2.5, 2
starter execvpe, 2.11, 2
starter execle, 2.2.5, FOLLOWS_THE_LIST
starter execv, 2.2.5, USES_ENVIRON
starter execvp, 2.2.5, USES_ENVIRON
starter execl, 2.2.5, USES_ENVIRON
starter execlp, 2.2.5, USES_ENVIRON
starter system, 2.2.5, USES_ENVIRON
starter popen, 2.2.5, USES_ENVIRON
starter posix_spawn, 2.15, 5
starter posix_spawnp, 2.15, 5
starter unshare, 2.4, MAY_CHANGE_NETWORK
starter clone, 2.2.5, MAY_CHANGE_NETWORK
starter setns, 2.14, MAY_CHANGE_NETWORK
starter _exit, 2.2.5, STARTS_NOTHING
starter _Exit, 2.2.5, STARTS_NOTHING
starter dlclose, 2.2.5, STARTS_NOTHING
.symver interposed_dlclose, dlclose@GLIBC_2.34
.data
starters_end:

.section .note.GNU-stack, "", @progbits
