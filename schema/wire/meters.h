/* Meters: the records of a lane's smaller tables. Each is a key, fixed before it is published, and rising counters. */
#pragma once

#include "schema/wire/region.h"

/* A histogram has 16 buckets to each doubling of the ticks, in rows that are added as they are needed. */
enum { WIRE_BUCKET_BITS = 4, WIRE_BUCKETS = 976, WIRE_BUCKETS_PER_ROW = 8 };

static inline uint32_t wire_bucket(uint64_t ticks) {
    uint32_t shift = 63 - WIRE_BUCKET_BITS - (uint32_t)__builtin_clzll(ticks | 1 << WIRE_BUCKET_BITS);
    return (shift << WIRE_BUCKET_BITS) + (uint32_t)(ticks >> shift);
}

static inline uint64_t wire_bucket_start(uint32_t bucket) {
    uint32_t doublings = bucket >> WIRE_BUCKET_BITS, step = bucket & ((1 << WIRE_BUCKET_BITS) - 1);
    return doublings ? (uint64_t)((1 << WIRE_BUCKET_BITS) + step) << (doublings - 1) : step;
}

/* Past the last duration, this one counts the calls that a timeline had no room for. */
enum { WIRE_UNKEPT_BUCKET = WIRE_BUCKETS };

typedef struct {
    uint32_t function, first_bucket;
    _Atomic uint64_t calls[WIRE_BUCKETS_PER_ROW];
} WireLatencyRow;

/* What a thread is doing. Only the holder of a lock can be the last two. */
typedef enum {
    WIRE_RUNNING,
    WIRE_SLEEPING,
    WIRE_LOCKED_OUT,
    WIRE_PREEMPTED,
    WIRE_CALL_STATES,
    WIRE_HOLDING_BRIEFLY = WIRE_CALL_STATES,
    WIRE_UNSEEN,
} WireState;

typedef enum { WIRE_NO_LOCK, WIRE_MUTEX, WIRE_RWLOCK, WIRE_CONDITION } WireLockKind;
typedef enum { WIRE_LOCK_MADE, WIRE_LOCK_FIRST_TAKEN, WIRE_LOCK_WAITED_FOR } WireLockOrigin;

/* A node of any lane in the region. Lane 0 is none. */
typedef struct {
    WireBlock lane;
    uint32_t node;
} WireNodeId;

typedef struct {
    uint32_t node;
    uint8_t state, holder_state; /* WireState */
    uint8_t lock_kind, origin;   /* WireLockKind, WireLockOrigin */
    WireNodeId holder, origin_node;
    WireAddress lock; /* 0 unless it is a module's variable */
    WireAddress origin_site;
} WireWaitKey;

typedef struct {
    WireWaitKey key;
    _Atomic uint64_t waits, ticks, max_ticks;
} WireWait;

typedef struct {
    WireAddress name;
    _Atomic uint64_t count, last_ticks;
    _Atomic double sum, min, max, last;
} WireValue;
