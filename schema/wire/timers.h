/* Sampling by timers, where the kernel refuses perf events: how profd asks for it, and the buffer that a process fills.
 *
 * A buffer is a sealed memfd with two tables, of small readings and of large records. Any thread takes a table's first
 * free place, fills it and marks it ready, and profd frees it again. So a thread that dies half way holds nobody up.
 * The daemon that reads a buffer holds a lock on it. A later one finds it among the process's descriptors. */
#pragma once

#include "schema/wire/region.h"

/* While profd is refused perf events it keeps a file of this name after its socket's path. The text is an offer: three
 * numbers, which are samples a second (0 for none), profd's pid, and the inode of its PID namespace. */
#define WIRE_TIMERS_SUFFIX ".timers"
#define WIRE_TIMERS_NAME "profd-timers"

enum {
    WIRE_TIMER_READINGS = 8192,
    WIRE_MOST_TIMER_RECORDS = 4096,
    WIRE_TIMER_STACK_SIZE = 32768,
    WIRE_TIMER_CHAIN_LENGTH = 480,
    WIRE_TIMER_REGISTERS = 17, /* in DWARF's order */
};

/* The kernel's account of a thread since it started. A thread writes one as it starts and one as it ends. */
typedef struct {
    uint32_t tid;
    uint32_t is_first; /* so an earlier thread with this tid was another */
    uint64_t at_ns;    /* CLOCK_MONOTONIC */
    uint64_t running_ns, queued_ns;
    uint64_t sleeps, preemptions;
    char name[WIRE_THREAD_NAME_SIZE];
} WireReading;

typedef enum {
    WIRE_RECORD_SAMPLE,
    WIRE_RECORD_MAPS,      /* the executable lines of /proc/self/maps, which hold for the samples just before */
    WIRE_RECORD_MORE_MAPS, /* those that did not fit */
} WireRecordKind;

typedef struct {
    uint64_t sequence;
    uint32_t kind, size; /* of `bytes` */
    uint32_t tid, chain_length;
    uint64_t at_ns; /* CLOCK_MONOTONIC */
    uint64_t ns;    /* on a core, that the sample stands for */
    uint64_t registers[WIRE_TIMER_REGISTERS];
    uint64_t chain[WIRE_TIMER_CHAIN_LENGTH];    /* return addresses, by the frame pointer */
    unsigned char bytes[WIRE_TIMER_STACK_SIZE]; /* the stack, or text */
} WireRecord;

enum { WIRE_PLACE_FREE, WIRE_PLACE_TAKEN, WIRE_PLACE_READY };

typedef struct {
    _Atomic uint64_t next_sequence, dropped_samples;
    _Atomic uint32_t readings_used, records_used; /* no later place has ever been taken */
    _Atomic uint32_t is_abandoned;                /* profd's: nobody reads it at present */
    uint32_t pid;                                 /* as the process knows it */
    _Atomic uint8_t reading_states[WIRE_TIMER_READINGS], record_states[WIRE_MOST_TIMER_RECORDS];
    WireReading readings[WIRE_TIMER_READINGS];
    WireRecord records[]; /* as many as the file has room for */
} WireTimerBuffer;

/* The kernel looks at CPU-time timers only at its own ticks, whose length is the resolution of its coarse clocks. */
static inline uint64_t wire_timer_period_ns(uint64_t rate_hz, uint64_t tick_ns) {
    return 1000000000 / rate_hz > tick_ns ? 1000000000 / rate_hz : tick_ns;
}
