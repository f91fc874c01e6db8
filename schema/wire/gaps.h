/* Why a process's calls or allocations are missing, in whole or in part. A region's header has a bit for each. */
#pragma once

typedef enum {
    WIRE_GAP_FILE_SIZE_LIMIT,
    WIRE_GAP_DESCRIPTOR_LIMIT,
    WIRE_GAP_MEMORY_LIMIT,
    WIRE_GAP_REFUSED_SYSTEM_CALL,
    WIRE_GAP_OLD_GLIBC,
    WIRE_GAP_CUT_OFF, /* a forked child has no way to profd */
    WIRE_GAP_NO_CLOCK,
    WIRE_GAP_OLD_SHIM, /* set by profd, in place of a region that it cannot read */
    WIRE_GAP_NO_TRACER,
    WIRE_GAP_UNTRACED_PROGRAM,
    /* From here on it is allocations that are missing. */
    WIRE_GAP_HEAP_BAD_SETTING,
    WIRE_GAP_HEAP_HAS_THREADS,
    WIRE_GAP_HEAP_SANITIZER,
    WIRE_GAP_HEAP_NO_ALLOCATOR,
    WIRE_GAP_HEAP_UNMOVABLE_CODE,
    WIRE_GAP_HEAP_UNWRITABLE_CODE,
    WIRE_GAP_HEAP_NO_MEMORY,
    WIRE_GAP_HEAP_NO_VARIABLE,
    WIRE_GAP_HEAP_LEFT_BEHIND,
    WIRE_GAP_CAUSES
} WireGap;
