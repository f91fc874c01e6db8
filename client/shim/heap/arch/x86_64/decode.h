/* Finds how long an x86-64 instruction is, and what in it depends on where it lies. Pure, and without libc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    GOES_ON,
    GOES_TO_TARGET,
    GOES_ON_OR_TO_TARGET,
    GOES_ELSEWHERE, /* a return, or a jump through a pointer */
    CALLS_TARGET,
    CALLS_POINTER,
    TRAPS, /* as a debugger's breakpoint does */
} Onward;

typedef struct {
    uint8_t size;
    uint8_t opcode_at;
    /* A signed distance from the instruction's end, to its target or its operand. Size 0 if it has none. */
    uint8_t distance_at, distance_size;
    int32_t distance;
    Onward onward;
} Decoded;

/* False if the bytes are no instruction, or if it is longer than `room`. */
bool decode_instruction(const uint8_t *code, size_t room, Decoded *decoded);

static inline bool decoded_has_target(const Decoded *one) {
    return one->onward == GOES_TO_TARGET || one->onward == GOES_ON_OR_TO_TARGET || one->onward == CALLS_TARGET;
}
