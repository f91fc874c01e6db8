/* What a process's threads share about its locks. A lock that finds no room here only loses its name, or its holder. */
#pragma once

#include "schema/wire/meters.h"

#include <stdbool.h>

enum { LOCK_MEMBER_BITS = 12, LOCK_GROUP_BITS = 14, LOCK_QUEUE_BITS = 9, RECENT_HOLDS = 4 };

typedef struct {
    _Atomic uint32_t id;
    _Atomic uint16_t followed_takings;
    _Atomic uint16_t variables; /* in an entry that only counts the static locks of a stack */
} LockGroup;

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
    _Atomic uint32_t sleepers;             /* who wait for a condition, and will then want this mutex */
    _Atomic(const void *) mutex;           /* of a condition */
    _Atomic(const void *) well_known_lock; /* whose group's first takings have all been followed */
    atomic_flag is_busy;                   /* guards the rest; whoever finds it set goes without */
    uint8_t next_recent;
    uint64_t long_holds_ticks;
    _Atomic uint64_t hold_start_ticks;
    Hold last, recent[RECENT_HOLDS]; /* the last of all, and the last few that were long */
} LockQueue;

typedef struct {
    alignas(64) _Atomic uint64_t members[1 << LOCK_MEMBER_BITS]; /* see locks/groups.c */
    LockGroup groups[1 << LOCK_GROUP_BITS];
    LockQueue queues[1 << LOCK_QUEUE_BITS];
} LockTable;
