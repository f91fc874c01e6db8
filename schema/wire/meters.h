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

/* A node of any lane in the region. Lane 0 is none. */
typedef struct {
    WireBlock lane;
    uint32_t node;
} WireNodeId;

typedef struct {
    uint32_t node;
    uint8_t state, holder_state; /* WireState */
    uint8_t lock_kind;           /* WireLockKind */
    WireNodeId holder;
    uint32_t lock_group; /* as in a WireLockUseKey of any lane; 0 if there was no room for one */
} WireWaitKey;

typedef struct {
    WireWaitKey key;
    _Atomic uint64_t waits, ticks, max_ticks;
} WireWait;

enum { WIRE_LOCK_FRAMES = 16 };

/* One way in which the locks of a group are taken and released. Both stacks are return addresses, innermost first, and
 * end with a 0 if they are short. The lock's user is the innermost call that lasts from the one to the other. */
typedef struct {
    uint32_t group;
    uint8_t kind;         /* WireLockKind */
    uint8_t taking_depth; /* how many of `taking` lie in the user or its callees; 0 if the user is not known */
    WireAddress variable; /* in the first use of a group that is one static lock; otherwise 0 */
    WireAddress taking[WIRE_LOCK_FRAMES];
    WireAddress release[WIRE_LOCK_FRAMES]; /* only those in the user or its callees */
} WireLockUseKey;

typedef struct {
    WireLockUseKey key;
    _Atomic uint64_t takings; /* an estimate */
} WireLockUse;

typedef struct {
    WireAddress name;
    _Atomic uint64_t count, last_ticks;
    _Atomic double sum, min, max, last;
} WireValue;
