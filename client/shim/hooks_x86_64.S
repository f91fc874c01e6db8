/* The hooks' fast paths: a counted call that is laid out as it was last time. Anything else jumps to hooks.c.
 * They are in assembly because each instruction here shows in the cost of a call.
 *
 * %rdi the function   %r8  the generation   %r10 the thread's Door, from %fs
 * %rsi the call site  %r9  the WireLane     %r11 the Lane          %rdx the top Frame */
#include "client/shim/gates_x86_64.h"

.macro enter_door shut, taken
    mov thread_door@gottpoff(%rip), %r10
    mov %fs:DOOR_GATE(%r10), %r8
    cmp process_page(%rip), %r8
    jne \shut
    take_gate %r10, %r8
    jne \taken
    mov %fs:DOOR_LANE(%r10), %r11
    mov LANE_WIRE(%r11), %r9
    mov LANE_TOP(%r11), %rdx
    movb $1, SHARED_IN_HOOK(%r9)
.endm

.macro jump_to slow_path
    mov %rsp, %rdx
    mov %rbp, %rcx
    jmp \slow_path
.endm

begin_function profshim_enter
    enter_door .Lenter_at_shut_gate, .Lenter_at_taken_gate
    mov (%rsp), %rcx
    lea (%rcx, %rsi, 2), %eax /* as shortcuts_for() in shortcuts.h */
    add FRAME_POSITION(%rdx), %eax
    and LANE_SHORTCUT_MASK(%r11), %eax
    shl $SHORTCUT_SIZE_BITS + 1, %eax
    add LANE_SHORTCUTS(%r11), %rax
.Lcompare:
    cmp SHORTCUT_HOOK(%rax), %rcx
    jne .Lmissed
    cmp SHORTCUT_SITE(%rax), %rsi
    jne .Lmissed
    cmp SHORTCUT_FUNCTION(%rax), %rdi
    jne .Lmissed
    mov FRAME_SP(%rdx), %rcx
    sub %rsp, %rcx
    cmp SHORTCUT_DROP(%rax), %rcx
    jne .Lmissed
    mov FRAME_POSITION(%rdx), %rcx
    cmp SHORTCUT_PARENT_ID(%rax), %ecx
    jne .Lmissed
    decl SHARED_COUNTDOWN(%r9)
    js .Lcountdown_is_over

    mov SHORTCUT_CALLS(%rax), %rsi
    incq (%rsi)
    mov SHORTCUT_POSITION(%rax), %rcx
    mov SHORTCUT_EXIT_OFFSET(%rax), %esi
    mov SHORTCUT_NODE(%rax), %rax
    add %rsp, %rsi
    add $FRAME_SIZE, %rdx
    mov %rax, FRAME_NODE(%rdx)
    mov %rsp, FRAME_SP(%rdx)
    mov %rcx, FRAME_POSITION(%rdx)
    mov %rdi, FRAME_COUNTED_FUNCTION(%rdx)
    mov %rsi, FRAME_EXIT_SP(%rdx)
    mov %rdx, LANE_TOP(%r11)
    mov %rcx, SHARED_POSITION(%r9)
    mov %r8, %fs:DOOR_GATE(%r10)
    ret

.Lcountdown_is_over:
    incl SHARED_COUNTDOWN(%r9)
    jmp .Lenter_slowly
.Lmissed:
    mov (%rsp), %rcx
    try_second_shortcut .Lcompare
.Lenter_slowly:
    jump_to profshim_enter_slowly
.Lenter_at_taken_gate:
    give_back_gate %r10
.Lenter_at_shut_gate:
    unless_paused %r8, 1f
    ret
1:  jump_to profshim_enter_at_shut_gate
end_function profshim_enter

/* Ending a counted call takes one store, so it does without the gate. A handler that interrupted a hook cannot match
 * the top frame, whose exit_sp is not on its part of the stack. One that interrupts this finds the lane whole; see
 * lane_grow_stack() and process_retire_parent_region() for what it must leave readable. */
begin_function profshim_exit
    mov thread_door@gottpoff(%rip), %r10
    mov %fs:DOOR_LANE(%r10), %r11
    mov LANE_TOP(%r11), %rdx
    cmp FRAME_COUNTED_FUNCTION(%rdx), %rdi
    jne .Lexit_slowly
    cmp FRAME_EXIT_SP(%rdx), %rsp
    jne .Lexit_slowly
    mov FRAME_POSITION - FRAME_SIZE(%rdx), %rcx
    mov LANE_WIRE(%r11), %r9
    sub $FRAME_SIZE, %rdx
    mov %rdx, LANE_TOP(%r11)
    mov %rcx, SHARED_POSITION(%r9)
    ret

.Lexit_slowly:
    mov %fs:DOOR_GATE(%r10), %r8
    unless_paused %r8, 1f
    ret
1:  enter_door .Lexit_at_shut_gate, .Lexit_at_taken_gate
    lfence /* see finish_entering() in hooks.c */
    jump_to profshim_exit_slowly
.Lexit_at_taken_gate:
    give_back_gate %r10
.Lexit_at_shut_gate:
    jump_to profshim_exit_at_shut_gate
end_function profshim_exit

/* Here, so that a program that takes the hooks from the archive gets these too. */
.irp name, finalize, syscall, prctl
begin_function forward_\name
    jmp profshim_\name
end_function forward_\name
.endr

/* glibc defines all of these too. Code that was linked against glibc's asks for its version, and code that was linked
 * against the shim must get the shim's even where glibc comes first. */
.macro export name, target
    .hidden \target
#ifdef PROFSHIM_SHARED
    .globl \target\()_ours, \target\()_glibc
    .set \target\()_ours, \target
    .set \target\()_glibc, \target
    .symver \target\()_ours, \name\()@@PROFSHIM_1
    .symver \target\()_glibc, \name\()@GLIBC_2.2.5
#else
    .weak \name
    .set \name, \target
#endif
.endm

export __cyg_profile_func_enter, profshim_enter
export __cyg_profile_func_exit, profshim_exit
export __cxa_finalize, forward_finalize

/* These two are no default in the shared shim, so that a program binds to them when it runs and not when it is linked. */
.irp name, syscall, prctl
#ifdef PROFSHIM_SHARED
    .symver forward_\name, \name@GLIBC_2.2.5
#else
    export \name, forward_\name
#endif
.endr

.section .note.GNU-stack, "", @progbits
