/* The meter for the checkpoints of adjoint programs. checkpointing.h fills it in. */
#pragma once

#include "schema/wire/region.h"

enum {
    WIRE_CHECKPOINT_IS_PREDICTED = 1,      /* a sweep with it has ended, so the last two figures are set */
    WIRE_CHECKPOINT_LACKS_BYTES = 2,       /* the program does not tell its stack's size */
    WIRE_CHECKPOINT_LACKS_RECOMPUTE = 4,   /* the end of a plain run was not announced */
    WIRE_CHECKPOINT_LOST_TRACK = 8,        /* events of its thread were missed, or its own were out of order */
    WIRE_CHECKPOINT_LACKS_TIMES = 16,      /* the run only counts */
    WIRE_CHECKPOINT_MAY_HAVE_WRAPPED = 32, /* if its size is told in 32 bits, the stack may be 4 GiB higher */
    WIRE_CHECKPOINT_HAS_WIDE_SIZES = 64,   /* they are known to be told in 64 */
};

/* One checkpointed call site in one thread. Every figure only rises. */
typedef struct {
    WireAddress callee, file; /* names; `file` may be 0 */
    uint64_t line;
    _Atomic uint64_t flags, occurrences;
    _Atomic uint64_t forward_ticks, backward_ticks, snapshot_ticks, recompute_ticks, saved_ticks;
    _Atomic uint64_t tape_bytes, snapshot_bytes;
    _Atomic uint64_t peak_bytes;                           /* while it was being reversed */
    _Atomic uint64_t run_peak_bytes, predicted_peak_bytes; /* of the thread: as it is, and without this checkpoint */
} WireCheckpoint;
