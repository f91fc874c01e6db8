/* Meters for what happens inside functions, from the callbacks of -fsanitize-coverage.
 * A block, or any other site, is known by the address that its callback returns to. */
#pragma once

#include "schema/wire/region.h"

/* Every run of a block adds to exactly one jump into it.
 * `from` is the block that last ran with the same stack pointer, so calls in between make no difference, and an
 * exception or a longjmp is a jump from the block of the call. It is 0 for a function's first block. Where a function
 * moves its stack pointer, as for alloca, and after a pause, it can be any block at all. */
typedef struct {
    WireAddress from, to;
    _Atomic uint64_t count;
} WireJump;

/* The shim finds loops as they run: a header is a block that control jumps back to within one call. A stay is one
 * visit to a loop, from its entry to its exit, and only stays with at least one jump back are seen.
 * `exit` is the last block in it that is known to lead back to the header, or 0 if it was not left by a jump. */
typedef struct {
    WireAddress header, exit;
    _Atomic uint64_t stays, jumps_back, fewest_jumps, most_jumps;
} WireStays;

/* A stay is added to those above only when a later one shows that it is over. Until then it is in one of these, which
 * are used again. It is free if it has no jumps, and `exit` holds only if `jumps_at_exit` equals `jumps_back`. */
typedef struct {
    WireAddress header;
    _Atomic WireAddress exit;
    _Atomic uint64_t jumps_back, jumps_at_exit;
} WireOpenStay;

/* Calls of a node that a jump or an exception left without their exit hook. Only in a lane that counts blocks. */
typedef struct {
    uint64_t node;
    _Atomic uint64_t count;
} WireUnreturned;

typedef enum {
    WIRE_CHOICE_TARGET = 1, /* of an indirect call; the value is a WireAddress */
    WIRE_CHOICE_CASE,
    WIRE_CHOICE_BETWEEN_CASES,      /* gcc lists only both ends of a run of cases, so this may be one */
    WIRE_CHOICE_MORE_BETWEEN_CASES, /* all such values beyond the first few hundred */
    WIRE_CHOICE_DEFAULT,
} WireChoiceKind;

typedef struct {
    WireAddress site;
    uint64_t value;
    uint32_t kind, bits; /* WireChoiceKind; the width of a switch's value */
    _Atomic uint64_t count;
} WireChoice;

typedef enum {
    WIRE_OPERAND_LEFT = 1,
    WIRE_OPERAND_RIGHT,
    WIRE_OPERAND_VARIABLE, /* that is compared with a constant */
    WIRE_OPERAND_DIVISOR,
    WIRE_OPERAND_NAMED, /* given to profshim.h, and `site` is its name */
} WireOperand;

enum { WIRE_COMMON_VALUES = 16 };

/* A count is of the times since its value took that place, so it is never too high. Until a site has had more values
 * than places, they add up to `count`. */
typedef struct {
    WireAddress site;
    uint8_t operand, bits, is_real; /* WireOperand; a real value has its IEEE bits */
    uint8_t is_crowded;
    _Atomic uint64_t count, zeros, ones; /* the last two only if it is named */
    struct {
        _Atomic uint64_t value, count;
    } common[WIRE_COMMON_VALUES];
} WireCommonValues;

/* A trace is a table of blocks that is written round and round: step N is record N % WIRE_TRACE_STEPS. */
enum { WIRE_TRACE_STEPS = 1 << 16 };
