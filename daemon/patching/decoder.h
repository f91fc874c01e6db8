/* Decoder: tells of each instruction what moving it takes. One thread at a time. */
#pragma once

#include "daemon/symbols/sections.h"

#include <glib.h>

typedef enum __attribute__((packed)) {
    FLOW_PLAIN,
    FLOW_FILLER, /* what aligns code, and may or may not be run */
    FLOW_MARKER, /* what must stay first where a pointer leads */
    FLOW_FIXED,  /* cannot be moved; it may branch to `target` */
    FLOW_BRANCH,
    FLOW_CALL,
    FLOW_INDIRECT_CALL,
    FLOW_JUMP, /* from here on, the next instruction does not follow */
    FLOW_INDIRECT_JUMP,
    FLOW_RETURN,
    FLOW_STOP,
} Flow;

enum {
    READS_FLAGS = 1 << 0,
    WRITES_FLAGS = 1 << 1,
    USES_RED_ZONE = 1 << 2,
    TAKES_TARGET = 1 << 3, /* as an offset, which may be an address if the module has a fixed place */
    POINTS_AT_TARGET = 1 << 4,
    READS_TARGET = 1 << 5,
    ADDS_REGISTERS = 1 << 6, /* as before a jump through a table of distances */
    IS_UNTRACKED = 1 << 7,   /* a jump that the compiler has marked as one through a table */
    USES_STACK_POINTER = 1 << 8,
    IS_EXIT_HOOK = 1 << 9, /* see exit_hooks.h */
};

typedef struct {
    uint32_t address, target;
    uint32_t constant; /* an operand that is wide enough to be an address; else 0 */
    uint16_t traits;
    Flow flow;
    uint8_t size;
    uint8_t distance_at; /* where it has 32 bits that count from its end to `target`, if not as a branch; else 0 */
    uint8_t operand_at;  /* of an indirect call's */
    uint8_t register_id; /* the one that it jumps through or adds to; else 0 */
} Instruction;

static inline uint32_t instruction_end(const Instruction *one) { return one->address + one->size; }
static inline bool instruction_ends_flow(const Instruction *one) { return one->flow >= FLOW_JUMP; }
static inline bool instruction_calls(const Instruction *one) {
    return one->flow == FLOW_CALL || one->flow == FLOW_INDIRECT_CALL;
}
static inline bool instruction_jumps(const Instruction *one) {
    return one->flow == FLOW_JUMP || one->flow == FLOW_BRANCH || (one->flow == FLOW_FIXED && one->target);
}

typedef struct Decoder Decoder;

Decoder *decoder_new(void);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

bool decoder_read(Decoder *decoder, Bytes code, uint32_t address, Instruction *one);
/* For bytes that could not be decoded: where they lead if a jump starts with the first, or else 0. */
uint32_t decoder_guess_target(Bytes code, uint32_t address);
