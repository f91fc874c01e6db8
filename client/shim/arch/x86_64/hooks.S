/* The hooks' fast paths, which look for the hook in the thread's table of counted ones; see count_table.h. Anything else
 * goes to hooks.c. They are in assembly because each instruction here shows in the cost of a call.
 *
 * The hooks of -finstrument-functions are ordinary calls, with the function in %rdi and its call site in %rsi. Those of
 * gcc's -mfentry and -minstrument-return=call are bare: they are called before the prologue and after the epilogue, are
 * told nothing, and find the function's arguments or results in the registers. On entry only %r10 and %r11 are free, and
 * on return none, since a tail call may follow. profd knows a sample in these by their prefix. */
#include "client/shim/arch/x86_64/assembly.h"
#include "client/shim/arch/x86_64/hooks_layout.h"
#include "client/shim/core/count_table.h"

#define ORDERS (process_orders_page + HEADER_ORDERS)(%rip)
#define PAUSE_BYTE (process_orders_page + HEADER_ORDERS + ORDERS_PAUSE_BYTE)(%rip)
#define SLOT_SIZE (1 << COUNT_SLOT_BITS)

/* From a sum in %r10d to the place of its slot in %r10. */
.macro find_place
    mov thread_counts@gottpoff(%rip), %r11
    shl $COUNT_SLOT_BITS, %r10d
    mov %fs:(%r11), %r11
    and (%r11), %r10d
    add %r11, %r10
.endm

.macro unless_same_hook otherwise, hook=(%rsp)
    mov \hook, %r11
    add ORDERS, %r11
    cmp %r11, COUNT_HOOK(%r10)
    jne \otherwise
.endm

.macro unless_slot_is_free compare
    add $SLOT_SIZE, %r10
    cmpq $0, COUNT_HOOK - SLOT_SIZE(%r10)
    jne \compare
.endm

/* One call in 65,536 takes the slow path, or a thread with only counted calls would never look for profd again. */
.macro count_call slowly
    mov COUNT_COUNTER(%r10), %r11
    cmpw $0, (%r10, %r11)
    je \slowly
    incq (%r10, %r11)
.endm

/* Until its lane has stopped for the pause, a thread takes the slow path. So does a child that has yet to attach. */
.macro unless_paused otherwise
    mov thread_door@gottpoff(%rip), %r11
    cmpq $DOOR_GATE_PAUSED, %fs:DOOR_GATE(%r11)
    jne \otherwise
    cmpq $0, process_page(%rip)
    je \otherwise
    testb $ORDERS_PAUSE_BIT, PAUSE_BYTE
    jz \otherwise
.endm

/* `site` and `hook` are operands, and `function` a register or blank. Goes on below if the call is not counted here. */
.macro count_entry site, function, hook=(%rsp), return=ret
    mov \site, %r10
    add \hook, %r10d
    find_place
1:  unless_same_hook 2f, \hook
    mov \site, %r11
    cmp %r11, COUNT_SITE(%r10)
    jne 2f
    .ifnb \function
    cmp \function, COUNT_FUNCTION(%r10)
    jne 2f
    .endif
    count_call 6f
    \return
2:  unless_slot_is_free 1b
    unless_paused 3f
    \return

3:  mov %rsp, %r10 /* perhaps it came through code without hooks */
    shr $4, %r10
    add \site, %r10
    add \hook, %r10d
    find_place
4:  unless_same_hook 5f, \hook
    mov \site, %r11
    not %r11
    cmp %r11, COUNT_SITE(%r10)
    jne 5f
    .ifnb \function
    cmp \function, COUNT_FUNCTION(%r10)
    jne 5f
    .endif
    mov COUNT_CALLER_SLOT(%r10), %r11
    cmp %rsp, COUNT_SP(%r10)
    jne 5f
    mov (%r11), %r11
    cmp %r11, COUNT_RETURNS_TO_CALLER(%r10)
    jne 5f
    count_call 6f
    \return
5:  unless_slot_is_free 4b
6:
.endm

/* Goes on below if the exit needs nothing done. */
.macro ignore_exit slowly, function
    mov (%rsp), %r10d
    find_place
1:  unless_same_hook 2f
    cmpq $0, COUNT_SITE(%r10)
    jne 2f
    .ifnb \function
    cmp \function, COUNT_FUNCTION(%r10)
    jne 2f
    .endif
    decq COUNT_COUNTER(%r10)
    js \slowly
    jmp 3f
2:  unless_slot_is_free 1b
    unless_paused \slowly
    decl %fs:DOOR_PAUSED_EXITS(%r11)
    js \slowly
3:
.endm

begin_function profshim_enter
    count_entry %rsi, %rdi
    mov %rsp, %rdx
    mov %rbp, %rcx
    jmp profshim_enter_slowly
end_function profshim_enter

begin_function profshim_exit
    ignore_exit .Lexit_slowly, %rdi
    ret
.Lexit_slowly:
    mov %rsp, %rdx
    mov %rbp, %rcx
    jmp profshim_exit_slowly
end_function profshim_exit

/* These are in the red zone, which no signal disturbs, and profshim_call_keeping_registers takes its function there. */
#define KEPT_R10 -8(%rsp)
#define KEPT_R11 -24(%rsp)
#define SLOW_PATH -16(%rsp)
#define JUMP_SITE -32(%rsp)

begin_function profshim_enter_bare
    count_entry 8(%rsp)
    lea profshim_enter_bare_slowly(%rip), %r11
    mov %r11, SLOW_PATH
    jmp profshim_call_keeping_registers
end_function profshim_enter_bare

.macro restore_and_return
    mov KEPT_R10, %r10
    mov KEPT_R11, %r11
    ret
.endm

.macro restore_and_go_to slow_path
    lea \slow_path(%rip), %r11
    mov %r11, SLOW_PATH
    mov KEPT_R10, %r10
    mov KEPT_R11, %r11
    jmp profshim_call_keeping_registers
.endm

.macro exit_keeping_registers name
begin_function \name
    mov %r10, KEPT_R10
    mov %r11, KEPT_R11
    ignore_exit 7f
    restore_and_return
7:  restore_and_go_to \name\()_slowly
end_function \name
.endm

exit_keeping_registers profshim_exit_bare

/* The stubs of patched functions call these as bare hooks, but leave no register free. An entry's stub has looked for
 * a direct call itself, and its function's record has the address that stands for the hook. */
#ifdef PROFSHIM_SHARED
begin_function profshim_enter_patched
    mov %r10, KEPT_R10
    mov %r11, KEPT_R11
    mov (%rsp), %r10
    movslq 3(%r10), %r11
    mov (%r10, %r11), %r10
    mov %r10, SLOW_PATH
    count_entry 8(%rsp), , SLOW_PATH, restore_and_return
    restore_and_go_to profshim_enter_patched_slowly
end_function profshim_enter_patched
.hidden profshim_enter_patched

/* Stands in for the callee's entry probe, with the jump as the call's site. */
begin_function profshim_enter_by_tail_call
    mov %r10, KEPT_R10
    mov %r11, KEPT_R11
    mov (%rsp), %r10
    movslq 3(%r10), %r11
    mov (%r10, %r11), %r11
    mov %r11, SLOW_PATH
    movslq 10(%r10), %r10
    add %r11, %r10
    mov %r10, JUMP_SITE
    count_entry JUMP_SITE, , SLOW_PATH, restore_and_return
    restore_and_go_to profshim_enter_by_tail_call_slowly
end_function profshim_enter_by_tail_call
.hidden profshim_enter_by_tail_call

exit_keeping_registers profshim_exit_patched
#else
.globl profshim_exit_patched
.set profshim_exit_patched, profshim_exit_bare
#endif
.hidden profshim_exit_patched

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

#ifndef PROFSHIM_SHARED
/* Likewise here, since nothing else would take it from the archive. Before the program's own constructors. */
.section .init_array.00100, "aw"
    .balign 8
    .quad heap_start_linked
#endif

/* For hook_cost.c: a function as gcc would make it. */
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
.macro export_bare name, target
    .hidden \target
#ifdef PROFSHIM_SHARED
    .globl \name /* mold would prefer glibc's to a weak one */
#else
    .weak \name
#endif
    .set \name, \target
.endm

export_bare __fentry__, profshim_enter_bare
export_bare __return__, profshim_exit_bare
export_bare __monstartup, profshim_no_gmon
export_bare _mcleanup, profshim_no_gmon

.section .note.GNU-stack, "", @progbits
