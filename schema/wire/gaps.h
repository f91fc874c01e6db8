/* Why a process's calls are missing, in whole or in part. A region's header has a bit for each. */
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
    WIRE_GAP_CAUSES
} WireGap;
