/* What the shim's assembly files share. */
#pragma once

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
