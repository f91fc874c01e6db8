/* What `profctl record` asks the daemon to sample. profctl has turned the events' names into the kernel's numbers. */
#pragma once

#include "schema/wire/region.h"

enum { WIRE_MAX_COUNTERS = 12, WIRE_COUNTER_NAME_SIZE = 96, WIRE_MAX_RATE_HZ = 100000 };

/* Every sampled run counts these, from the same records that give its waiting time. */
#define WIRE_SWITCHES_NAME "context-switches"

typedef struct {
    char name[WIRE_COUNTER_NAME_SIZE];
    uint64_t config, config1, config2; /* these four as in perf_event_attr */
    uint32_t type;
    uint32_t period; /* events between samples; 0 follows the rate */
    uint8_t skips_user, skips_kernel;
    uint8_t takes_stacks; /* otherwise only the place of each sample */
} WireCounter;

typedef struct {
    WireProcessId target; /* pid 0 for none */
    uint32_t is_attached; /* otherwise it is about to exec */
    uint32_t rate_hz, counter_count;
    WireCounter counters[WIRE_MAX_COUNTERS]; /* the first measures time */
} WireSampling;
