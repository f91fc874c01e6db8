/* Record: one record of a perf buffer, taken apart. Its pointers lead into the bytes that it was made from. */
#pragma once

#include "daemon/symbols/unwinding/images.h"
#include "daemon/symbols/unwinding/snapshot.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t type; /* PERF_RECORD_SAMPLE and so on */
    uint16_t misc;
    uint32_t pid, tid;
    uint64_t time_ns;
    unsigned counter;
    unsigned origin; /* which of the first threads the event was opened on or inherited from */
    union {
        struct {
            uint64_t ip, period;
            const uint64_t *kernel_chain;
            size_t kernel_depth;
            bool has_snapshot;
            Snapshot snapshot;
        } sample;
        Mapping mapping;
        struct {
            uint32_t parent_pid, parent_tid; /* of a fork; `pid` and `tid` are the child's */
        };
        struct {
            uint32_t tid;
            const char *name;
        } renaming;
        uint64_t lost;
    };
} Record;

/* What every event must ask for, so that any record's time and event can be found before its layout is known. */
#define RECORD_COMMON_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
uint64_t record_register_mask(void);

size_t record_time_offset(const struct perf_event_header *header);
uint64_t record_event_id(const struct perf_event_header *header);
/* Fills in all but `counter` and `origin`. A sample without a period of its own gets `fixed_period`. */
void record_parse(const struct perf_event_header *header, uint64_t sample_type, uint64_t fixed_period, Record *record);
