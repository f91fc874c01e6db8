/* A plan: how to put probes into one build of a module that has no hooks. It is a file, made once and then cached.
 *
 * A *patch* overwrites a few bytes of the module with a jump to a *stub*. The stub runs the probe and the instructions
 * that the jump displaced, and jumps back. The file has the stubs of all functions, whichever are traced. The shim maps
 * it within reach of the module, and fills in the addresses of the stubs that are needed.
 *
 * An "address" here is one that the module's ELF file gives, and an "offset" counts from the start of the plan. */
#pragma once

#include "schema/wire/region.h"

#include <string.h>

#define WIRE_PLAN_MAGIC UINT64_C(0x314e4c50464f5250) /* "PROFPLN1" */
#define WIRE_PLAN_SUFFIX ".probes"

typedef struct {
    uint32_t offset, count;
} WirePlanPart;

typedef struct {
    uint32_t first, count;
} WirePlanRange;

typedef struct {
    uint64_t magic;
    uint32_t size;
    uint32_t build_id_size; /* these three are the module's */
    uint8_t build_id[sizeof((WireModule *)0)->build_id];
    WireFileStamp stamp;
    uint32_t lowest_address, highest_address;
    WirePlanPart code;         /* in bytes, as are the next two */
    WirePlanPart unwind_index; /* an .eh_frame_hdr for the stubs */
    WirePlanPart debug_file;   /* an ELF file that tells a debugger the same */
    WirePlanPart functions, patches, relocations, places;
    WirePlanPart pieces;           /* the addresses at which functions, and the parts split off them, start */
    WirePlanPart tail_callees;     /* the indexes of the functions that others end by jumping to */
    WirePlanRange own_relocations; /* those of no function */
} WirePlan;

#define WIRE_PLAN_PART(plan, type, part) ((const type *)((const char *)(plan) + (plan)->part.offset))

typedef enum { WIRE_PLAN_TIMED, WIRE_PLAN_COUNTED, WIRE_PLAN_LEFT } WirePlanOutcome;

/* In order of address. */
typedef struct {
    uint32_t address;
    uint32_t home;    /* the address of the function that it is a compiler's clone of, or else its own */
    uint8_t outcome;  /* WirePlanOutcome */
    uint8_t obstacle; /* why it is not timed; for profd */
    WirePlanRange patches, relocations, places, pieces, tail_callees;
} WirePlanFunction;

enum { WIRE_PATCH_BYTES = 5, WIRE_SHORT_PATCH_BYTES = 2 };

/* Where there is room for a short jump only, that leads to a *relay*: a patch nearby, in bytes that no longer run.
 * No patch crosses the end of a page, and all that it depends on are in its page. */
typedef struct {
    uint32_t address;
    uint32_t stub; /* the offset that it leads to, and 0 for a short one */
    uint8_t size, is_relay;
    uint8_t original[WIRE_PATCH_BYTES], bytes[WIRE_PATCH_BYTES]; /* those lack the distance to the stub */
} WirePatch;

/* Where a module and its plan lie in one process. */
typedef struct {
    uint64_t bias, base;
} WirePlanPosition;

static inline void wire_patch_bytes(const WirePatch *patch, WirePlanPosition at, uint8_t bytes[WIRE_PATCH_BYTES]) {
    uint32_t distance = (uint32_t)(at.base + patch->stub - (at.bias + patch->address + patch->size));
    memcpy(bytes, patch->bytes, WIRE_PATCH_BYTES);
    if (patch->stub)
        memcpy(bytes + patch->size - sizeof distance, &distance, sizeof distance);
}

typedef enum {
    WIRE_RELOCATE_DISTANCE, /* 32 bits: the bias less the base */
    WIRE_RELOCATE_SLOT,     /* 32 bits: the bias times the size of a slot in the table of counts */
    WIRE_RELOCATE_COUNTS,   /* 32 bits: from the thread pointer to the thread's table of counts */
    WIRE_RELOCATE_BIAS,     /* the rest have 64 */
    WIRE_RELOCATE_BASE,
    WIRE_RELOCATE_ORDERS, /* where the region's are */
} WireRelocationKind;

/* What the kind says, plus the addend, is written at the offset. Doing so again changes nothing. */
typedef struct {
    uint32_t offset, kind;
    int64_t addend;
} WireRelocation;

static inline size_t wire_relocation_size(WireRelocationKind kind) {
    return kind < WIRE_RELOCATE_BIAS ? sizeof(uint32_t) : sizeof(uint64_t);
}

typedef enum {
    WIRE_PLACE_PROBE,
    WIRE_PLACE_COPY, /* the start of what stands in for the instruction at `address` */
    WIRE_PLACE_JUMP, /* on the way to it */
} WirePlaceKind;

/* From `offset` up to the next place's, a thread's stack and the registers that unwinding needs are as they would be
 * before the instruction at `address`. In order of offset. */
typedef struct {
    uint32_t offset, address, kind;
} WirePlace;

/* NULL if the offset is in no stub. */
static inline const WirePlace *wire_plan_place(const WirePlan *plan, uint64_t offset) {
    const WirePlace *place = WIRE_PLAN_PART(plan, WirePlace, places);
    if (offset - plan->code.offset >= plan->code.count || !plan->places.count)
        return NULL;
    for (uint32_t count = plan->places.count; count > 1; count -= count / 2)
        place += place[count / 2].offset <= offset ? count / 2 : 0;
    return place;
}

/* The shim keeps what the stubs read just below the plan: the addresses of its three entries, and beneath those a
 * record for each function, the first function's highest. */
enum { WIRE_STUB_ENTER = -8, WIRE_STUB_EXIT = -16, WIRE_STUB_TAIL_CALL = -24 };
enum { WIRE_STUB_RECORD_SIZE = 32, WIRE_RECORD_IS_CHOSEN = 31 /* a byte of it */ };

static inline int64_t wire_stub_record(uint32_t function) { return -((int64_t)function + 2) * WIRE_STUB_RECORD_SIZE; }

/* A patched entry counts as a hook that returns to here, where no real call could. A record begins with this address.
 */
static inline uint64_t wire_patch_hook(uint64_t function) { return function + 1; }
