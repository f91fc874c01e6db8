/* What the shim's assembly files share. */
#pragma once

#ifdef __ASSEMBLER__
#include <cet.h>

// clang-format off
.macro begin_function name
    .text
    .globl \name
    .type \name, @function
    .balign 64
\name:
    .cfi_startproc
    _CET_ENDBR
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm
// clang-format on
#else
#define LIES_AT(offset, type, field) _Static_assert(offsetof(type, field) == (offset), "the assembly's " #offset)
#endif
