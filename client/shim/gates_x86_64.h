/* The steps that both kinds of hooks share, as assembler macros. */
#pragma once

#include "client/shim/assembly.h"
#include "client/shim/hooks_layout.h"

#ifdef __ASSEMBLER__
// clang-format off
/* With the gate's value in `gate`, which it overwrites. The pointer is NULL in a child that has yet to attach. */
.macro unless_paused gate, otherwise
    cmp $GATE_PAUSED, \gate
    jne \otherwise
    mov process_page + PROCESS_IS_PAUSED(%rip), \gate
    test \gate, \gate
    jz \otherwise
    cmpl $0, (\gate)
    je \otherwise
.endm

/* Takes a gate that held `generation`, unless a signal handler has since switched to a coroutine that is still in a
 * hook. Sets the zero flag if it did. Otherwise it leaves a value that gate_is_held() knows, and give_back_gate
 * must follow with %rax as it is. cmpxchg would do the same, but makes a counted call a fifth slower. */
.macro take_gate door, generation
    mov %rsp, %rax
    sub \generation, %rax
    add %rax, %fs:DOOR_GATE(\door)
    cmp %rsp, %fs:DOOR_GATE(\door)
.endm

.macro give_back_gate door
    sub %rax, %fs:DOOR_GATE(\door)
.endm

/* From the first shortcut of a pair in %rax to the second. */
.macro try_second_shortcut compare
    xor $1 << SHORTCUT_SIZE_BITS, %rax
    test $1 << SHORTCUT_SIZE_BITS, %al
    jnz \compare
.endm
// clang-format on
#endif
