/* What a process's threads share about its locks. Both tables are caches: a lock that finds no room in one only loses
 * its origin, or its holder. */
#pragma once

#include "schema/wire/meters.h"

#include <stdbool.h>

enum { LOCK_ORIGIN_BITS = 12, LOCK_QUEUE_BITS = 9, RECENT_HOLDS = 4 };

typedef struct {
    alignas(32) _Atomic uintptr_t lock;
    uintptr_t site;
    WireNodeId node;
    uint8_t how; /* WireLockOrigin */
    bool was_contended;
} LockOrigin;

/* A time for which one thread kept others waiting, and what it mostly did. */
typedef struct {
    uint64_t start_ticks, end_ticks;
    WireNodeId node;
    uint32_t tid;
    uint8_t state; /* WireState */
} Hold;

typedef struct {
    alignas(64) _Atomic uintptr_t lock;
    _Atomic uint32_t waiters;
    _Atomic uint32_t sleepers;   /* who wait for a condition, and will then want this mutex */
    _Atomic(const void *) mutex; /* of a condition */
    atomic_flag is_busy;         /* guards the rest; whoever finds it set goes without */
    uint8_t next_recent;
    uint64_t long_holds_ticks;
    _Atomic uint64_t hold_start_ticks;
    Hold last, recent[RECENT_HOLDS]; /* the last of all, and the last few that were long */
} LockQueue;

typedef struct {
    alignas(64) LockOrigin origins[1 << LOCK_ORIGIN_BITS]; /* a lock may be in either of a pair */
    LockQueue queues[1 << LOCK_QUEUE_BITS];
} LockTable;
