/* The callback of every block: counts the jump from the block that last ran at this depth of the stack.
 * It needs no gate, since a signal handler runs at another depth and each count is one instruction. But one that
 * forks leaves its child to go on here with a table that has been emptied.
 *
 * %rdi the last block   %rsi this one   %rax the Link */
#include "client/shim/arch/x86_64/assembly.h"
#include "client/shim/blocks/layout.h"

begin_function profshim_block
    mov block_cursor@gottpoff(%rip), %rcx
    mov (%rsp), %rsi
    mov %esp, %eax
    shr $4, %eax
    and %fs:CURSOR_LAST_MASK(%rcx), %eax
    mov %fs:CURSOR_LAST_BLOCKS(%rcx), %rdx
    mov %fs:CURSOR_LINKS(%rcx), %rcx
    mov (%rdx, %rax, 8), %rdi
    mov %rsi, (%rdx, %rax, 8)
    lea (%rsi, %rdi, 8), %eax /* as links_search() in links.h */
    imul $LINK_MIXER, %rax, %rax
    shr $LINK_SHIFT, %rax
.Lprobe:
    and LINKS_MASK(%rcx), %eax
    cmp LINKS_FIRST + LINK_TO(%rcx, %rax), %rsi
    jne .Lanother
    cmp LINKS_FIRST + LINK_FROM(%rcx, %rax), %rdi
    jne .Lperhaps_watched
    mov LINKS_FIRST + LINK_COUNT(%rcx, %rax), %rdx
    test %rdx, %rdx
    jz .Lunknown
    incq (%rdx)
    ret

.Lperhaps_watched:
    mov %rdi, %rdx
    not %rdx
    cmp LINKS_FIRST + LINK_FROM(%rcx, %rax), %rdx
    jne .Lnext
    mov LINKS_FIRST + LINK_COUNT(%rcx, %rax), %rdx
    mov LINKS_FIRST + LINK_JUMP(%rcx, %rax), %rax
    test %rax, %rax
    jz .Lunknown
    incq (%rdx)
    mov JUMP_LOOP(%rax), %rdx
    cmp LOOP_STAY_SP(%rdx), %rsp
    jne .Lwatched
    mov LOOP_JUMPS_BACK(%rdx), %rdx
    incq (%rdx)
    ret
.Lwatched:
    mov %rax, %rdi
    mov %rsp, %rsi
    jmp profshim_block_watched

.Lanother:
    cmpq $0, LINKS_FIRST + LINK_TO(%rcx, %rax)
    je .Lunknown
.Lnext:
    add $LINK_SIZE, %eax
    jmp .Lprobe
.Lunknown:
    mov %rsp, %rdx
    mov %rbp, %rcx
    jmp profshim_block_slowly
end_function profshim_block

.hidden profshim_block
.globl __sanitizer_cov_trace_pc, __sanitizer_cov_trace_pc_guard
.type __sanitizer_cov_trace_pc, @function
.type __sanitizer_cov_trace_pc_guard, @function
.set __sanitizer_cov_trace_pc, profshim_block
.set __sanitizer_cov_trace_pc_guard, profshim_block

.section .note.GNU-stack, "", @progbits
