/* The program's registers as they were at a function's entry or exit, while a probe's slow path runs. */
#pragma once

#include <stdint.h>

typedef struct {
    const uint64_t *general;
    const uint8_t *vectors;
    uintptr_t slot; /* of the function's return address, and so the stack pointer */
} KeptRegisters;

/* By DWARF's number: the stack pointer, a register that a call may change, or the low 64 bits of a vector register. */
uint64_t kept_register(const KeptRegisters *kept, unsigned number);
