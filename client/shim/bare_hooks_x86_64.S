/* The hooks of gcc's -mfentry and -minstrument-return=call, which it places after inlining. They are bare: they are
 * called before the prologue and after the epilogue, are told nothing, and find the function's arguments or results in
 * the registers. On entry only %r10 and %r11 are free, and on return none, since a tail call may follow.
 * As in hooks_x86_64.S, the fast paths take a counted call that is laid out as it was last time. */
#include "client/shim/gates_x86_64.h"

/* In the red zone, which no signal disturbs. */
#define KEPT_RAX -8(%rsp)
#define KEPT_RCX -16(%rsp)
#define KEPT_RDX -24(%rsp)
#define GENERATION -32(%rsp)

/* %r11 the Lane   %r10 the WireLane   %rdx the top Frame   %rax the Shortcut */
begin_function profshim_enter_bare
    mov thread_door@gottpoff(%rip), %r10
    mov %fs:DOOR_GATE(%r10), %r11
    cmp process_page(%rip), %r11
    jne .Lenter_at_shut_gate
    mov %rax, KEPT_RAX
    take_gate %r10, %r11
    jne .Lgate_was_taken
    mov %r11, GENERATION
    mov %fs:DOOR_LANE(%r10), %r11
    mov LANE_WIRE(%r11), %r10
    movb $1, SHARED_IN_HOOK(%r10)
    mov %rcx, KEPT_RCX
    mov %rdx, KEPT_RDX
    mov LANE_TOP(%r11), %rdx
    mov 8(%rsp), %rcx
    mov (%rsp), %eax
    lea (%rax, %rcx, 2), %eax /* as shortcuts_for() in shortcuts.h */
    add FRAME_POSITION(%rdx), %eax
    and LANE_SHORTCUT_MASK(%r11), %eax
    shl $SHORTCUT_SIZE_BITS + 1, %eax
    add LANE_SHORTCUTS(%r11), %rax
.Lcompare:
    cmp SHORTCUT_SITE(%rax), %rcx
    jne .Lmissed
    mov (%rsp), %rcx
    cmp SHORTCUT_HOOK(%rax), %rcx
    jne .Lmissed
    mov FRAME_SP(%rdx), %rcx
    sub %rsp, %rcx
    cmp SHORTCUT_DROP(%rax), %rcx
    jne .Lmissed
    mov FRAME_POSITION(%rdx), %rcx
    cmp SHORTCUT_PARENT_ID(%rax), %ecx
    jne .Lmissed
    decl SHARED_COUNTDOWN(%r10)
    js .Lcountdown_is_over

    mov SHORTCUT_POSITION(%rax), %rcx
    add $FRAME_SIZE, %rdx
    mov %rcx, FRAME_POSITION(%rdx)
    mov %rsp, FRAME_SP(%rdx)
    mov %rsp, FRAME_COUNTED_FUNCTION(%rdx)
    mov %rcx, SHARED_POSITION(%r10)
    mov SHORTCUT_NODE(%rax), %rcx
    mov %rcx, FRAME_NODE(%rdx)
    mov SHORTCUT_CALLS(%rax), %rax
    incq (%rax)
    mov %rdx, LANE_TOP(%r11)
    mov thread_door@gottpoff(%rip), %r10
    mov GENERATION, %r11
    mov %r11, %fs:DOOR_GATE(%r10)
    mov KEPT_RAX, %rax
    mov KEPT_RCX, %rcx
    mov KEPT_RDX, %rdx
    ret

.Lgate_was_taken:
    give_back_gate %r10
    mov KEPT_RAX, %rax
.Lenter_at_shut_gate:
    unless_paused %r11, 1f
    ret
1:  xor %r11d, %r11d
    jmp 2f
.Lcountdown_is_over:
    incl SHARED_COUNTDOWN(%r10)
    jmp .Lenter_slowly
.Lmissed:
    mov 8(%rsp), %rcx
    try_second_shortcut .Lcompare
.Lenter_slowly:
    mov KEPT_RAX, %rax
    mov KEPT_RCX, %rcx
    mov KEPT_RDX, %rdx
    mov GENERATION, %r11
2:  mov %r11, KEPT_RCX
    lea profshim_enter_bare_slowly(%rip), %r11
    mov %r11, KEPT_RDX
    jmp profshim_call_keeping_registers
end_function profshim_enter_bare

/* It does without the gate, as profshim_exit does.   %rax the Lane   %rdx the top Frame */
begin_function profshim_exit_bare
    mov %rax, KEPT_RAX
    mov %rdx, GENERATION
    mov thread_door@gottpoff(%rip), %rax
    mov %fs:DOOR_LANE(%rax), %rax
    mov LANE_TOP(%rax), %rdx
    cmp FRAME_COUNTED_FUNCTION(%rdx), %rsp
    jne .Lexit_slowly
    sub $FRAME_SIZE, %rdx
    mov %rdx, LANE_TOP(%rax)
    mov FRAME_POSITION(%rdx), %rdx
    mov LANE_WIRE(%rax), %rax
    mov %rdx, SHARED_POSITION(%rax)
    mov KEPT_RAX, %rax
    mov GENERATION, %rdx
    ret

.Lexit_slowly:
    mov thread_door@gottpoff(%rip), %rax
    mov %fs:DOOR_GATE(%rax), %rdx
    cmp process_page(%rip), %rdx
    je .Lexit_through_gate
    unless_paused %rdx, 1f
    mov KEPT_RAX, %rax
    mov GENERATION, %rdx
    ret
1:  xor %edx, %edx
    jmp 2f
.Lexit_through_gate:
    mov %rcx, KEPT_RCX
    mov %rax, %rcx
    take_gate %rcx, %rdx
    je 3f
    give_back_gate %rcx
    mov KEPT_RCX, %rcx
    jmp 1b
3:  mov %fs:DOOR_LANE(%rcx), %rax
    mov KEPT_RCX, %rcx
    mov LANE_WIRE(%rax), %rax
    movb $1, SHARED_IN_HOOK(%rax)
    lfence /* see finish_entering() in hooks.c */
2:  mov %rdx, KEPT_RCX
    lea profshim_exit_bare_slowly(%rip), %rax
    mov %rax, KEPT_RDX
    mov KEPT_RAX, %rax
    mov GENERATION, %rdx
    jmp profshim_call_keeping_registers
end_function profshim_exit_bare

USES_YMM = 1 << 2
USES_ZMM = 1 << 6

.macro store_vectors move, kind
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    \move %\kind\n, 64 * \n(%rsp)
    .endr
.endm

.macro load_vectors move, kind
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    \move 64 * \n(%rsp), %\kind\n
    .endr
.endm

/* Calls KEPT_RDX with the hook's slot, the frame pointer and KEPT_RCX, and returns for the hook.
 * libc's string functions clear the upper halves of vector arguments. Those are kept only if the processor says that
 * they are in use, because merely loading them would slow the program's SSE code. */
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
    sub $512, %rsp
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
    mov -8(%rbp), %rdx
    call *-16(%rbp)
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

/* For rehearsal.c: a function as gcc would make it. */
begin_function profshim_with_bare_hooks
    call profshim_enter_bare
    call profshim_exit_bare
    ret
end_function profshim_with_bare_hooks
.hidden profshim_with_bare_hooks

/* Linked with -pg, the start-up files would have these start SIGPROF and write gmon.out. */
begin_function profshim_no_gmon
    ret
end_function profshim_no_gmon

/* Only for code that was linked against the shim. Other code that asks glibc for them is built for gprof. */
.macro export name, target
    .hidden \target
#ifdef PROFSHIM_SHARED
    .globl \name /* mold would prefer glibc's to a weak one */
#else
    .weak \name
#endif
    .set \name, \target
.endm

export __fentry__, profshim_enter_bare
export __return__, profshim_exit_bare
export __monstartup, profshim_no_gmon
export _mcleanup, profshim_no_gmon

.section .note.GNU-stack, "", @progbits
