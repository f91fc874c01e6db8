/* Our link flags give a program the shim's folder as a run path. With -static-pie that has no use, and glibc's start-up
 * code aborts when it meets one. The same flags therefore send that code here first, to turn the entry into one that
 * it ignores. Nothing is relocated yet. In the archive only. */
#include "client/shim/arch/x86_64/assembly.h"

DT_RPATH = 15
DT_RUNPATH = 29
DT_IGNORED = 0x6000000d /* DT_LOOS */

.weak _DYNAMIC
.hidden _DYNAMIC

begin_function __wrap__dl_relocate_static_pie
    lea _DYNAMIC(%rip), %rax
    test %rax, %rax
    jz .Ldone
.Lnext:
    cmpq $DT_RPATH, (%rax)
    je 1f
    cmpq $DT_RUNPATH, (%rax)
    jne 2f
1:  movq $DT_IGNORED, (%rax)
2:  add $16, %rax
    cmpq $0, (%rax)
    jne .Lnext
.Ldone:
    jmp __real__dl_relocate_static_pie
end_function __wrap__dl_relocate_static_pie
.hidden __wrap__dl_relocate_static_pie

.section .note.GNU-stack, "", @progbits
