#include "client/shim/heap/entries.h"

#include <cet.h>

ENTRY_BYTES = 32 /* these four are of a HeapEntry */
WRAPPER = 0
ORIGINAL = 8
HAS_RESULT = 16

.macro begin name
    .globl \name
    .hidden \name
    .type \name, @function
    .balign HEAP_ENTRY_CODE_BYTES
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro mark
    .org 1b + HEAP_ENTRY_CODE_BYTES - 8, 0xcc
    .quad HEAP_ENTRY_MARK
.endm

.section profshim_heap, "ax", @progbits

begin profshim_heap_entries
    offset = 0
    .rept HEAP_ENTRIES
    .balign HEAP_ENTRY_CODE_BYTES
1:  _CET_ENDBR
    mov heap_entries + offset + ORIGINAL(%rip), %r9
    jmp *heap_entries + offset + WRAPPER(%rip)
    mark
    offset = offset + ENTRY_BYTES
    .endr
end profshim_heap_entries

begin profshim_heap_keeping_entries
    offset = 0
    .rept HEAP_ENTRIES
    .balign HEAP_ENTRY_CODE_BYTES
    .cfi_def_cfa_offset 8
1:  _CET_ENDBR
    push $offset
    .cfi_def_cfa_offset 16
    jmp .Lkeep
    mark
    offset = offset + ENTRY_BYTES
    .endr

.Lkeep:
    push %rbp
    .cfi_def_cfa_offset 24
    .cfi_offset %rbp, -24
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    sub $16 * 17, %rsp
    and $-16, %rsp
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\n, 16 + 16 * \n(%rsp)
    .endr
    mov %r9, (%rsp)
    lea heap_entries(%rip), %rax
    add 8(%rbp), %rax
    mov %rax, 8(%rsp)
    mov ORIGINAL(%rax), %r9
    call *WRAPPER(%rax)
.globl heap_keeping_return
.hidden heap_keeping_return
heap_keeping_return:
    mov 8(%rsp), %rcx
    cmpq $0, HAS_RESULT(%rcx)
    cmove -8(%rbp), %rax
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps 16 + 16 * \n(%rsp), %xmm\n
    .endr
    lea -72(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx
    pop %\register
    .endr
    leave
    .cfi_def_cfa %rsp, 16
    .cfi_restore %rbp
    add $8, %rsp
    .cfi_def_cfa_offset 8
    ret
end profshim_heap_keeping_entries

.bss
.globl heap_entries
.hidden heap_entries
.balign 64
heap_entries:
    .zero HEAP_ENTRIES * ENTRY_BYTES

.section .note.GNU-stack, "", @progbits
